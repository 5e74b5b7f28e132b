math_library(gather DEPS embedding transpose)
math_library(sequence_rows DEPS gather sequence2batch)
