functor_test(concat_and_split)
functor_test(elementwise)
functor_test(embedding)
