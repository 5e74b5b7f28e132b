cc_library(gradient_exchange SRCS gradient_exchange.cc
           DEPS collective tensor PRIVATE_DEPS elementwise math_function selected_rows_functor)
cc_library(training
           SRCS accumulator.cc batch_runner.cc checkpoint.cc forward_passes.cc parameter_set.cc
                step_graph.cc together.cc trainer.cc training_modes.cc
           DEPS graph_builder optimizer collective
           PRIVATE_DEPS atomic_save builtin_operators device_context_manager elementwise executor
                        global_norm gradient_exchange math_function model_reader optimize
                        selected_rows_functor)
