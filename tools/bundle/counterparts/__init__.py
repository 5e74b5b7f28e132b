"""What each benchmark in benchmarks/ does, as a practised user would write it in PyTorch.

Each function takes the sizes in a benchmark's name, makes its inputs and returns the call to time.
What depends only on the shapes, such as the indices of ragged rows, is worked out off the clock.
"""

from counterparts import (
    attention,
    convolution,
    elementwise,
    linear,
    losses,
    movement,
    norms,
    optimizers,
    pooling,
    quantization,
    recurrent,
    reductions,
    sequences,
)

BY_NAME = (
    attention.BY_NAME
    | convolution.BY_NAME
    | elementwise.BY_NAME
    | linear.BY_NAME
    | losses.BY_NAME
    | movement.BY_NAME
    | norms.BY_NAME
    | optimizers.BY_NAME
    | pooling.BY_NAME
    | quantization.BY_NAME
    | recurrent.BY_NAME
    | reductions.BY_NAME
    | sequences.BY_NAME
)

# Both sides call the vendor's library, so these stay out of the mean.
DENSE_GEMM = {"blas_gemm", "blas_matmul", "fc", "fc_grad"}
