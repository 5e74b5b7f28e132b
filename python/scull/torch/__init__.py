"""PyTorch layers that run scull's ragged kernels, under autograd. This module needs PyTorch.

They take float32 or float64, and use as many CPU threads as torch.get_num_threads().
"""

from .functional import crf_loss, segment_pool, sequence_pool
from .recurrent import GRU, LSTM

__all__ = ["GRU", "LSTM", "crf_loss", "segment_pool", "sequence_pool"]
