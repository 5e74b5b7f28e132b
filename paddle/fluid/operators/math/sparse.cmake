math_library(row_groups DEPS embedding)
math_library(selected_rows_functor DEPS elementwise row_groups)
math_library(reduce DEPS elementwise)
