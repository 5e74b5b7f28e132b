math_library(positions)
