"""Every workload, by name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from comparison.functors import dense, images, sequences
from comparison.functors.recurrent import recurrent
from comparison.functors.workload import Maker, Workload

WORKLOADS: dict[str, Callable[[Maker], Workload]] = {
    "softmax_4096x128": partial(dense.softmax, rows=4096, width=128),
    "softmax_32x32000": partial(dense.softmax, rows=32, width=32000),
    "cross_entropy_128x10000": dense.cross_entropy,
    "skip_layer_norm_512x768": dense.skip_layer_norm,
    "fc_1x512": partial(dense.fc, rows=1),
    "fc_8x512": partial(dense.fc, rows=8),
    "fc_512x512": partial(dense.fc, rows=512),
    "gru_b1": partial(recurrent, mode="GRU", count=1),
    "gru_b64": partial(recurrent, mode="GRU", count=64),
    "lstm_b1": partial(recurrent, mode="LSTM", count=1),
    "lstm_b64": partial(recurrent, mode="LSTM", count=64),
    "sequence_pool_sum": partial(sequences.sequence_pool, kind="sum"),
    "sequence_pool_max": partial(sequences.sequence_pool, kind="max"),
    "embedding_bag": sequences.embedding_bag,
    "segment_mean": sequences.segment_mean,
    "sequence_pad": sequences.sequence_pad,
    "sequence_conv": sequences.sequence_conv,
    "crf_decoding": sequences.crf_decoding,
    "beam_step": sequences.beam_step,
    "im2col_3x3": images.im2col,
    "conv_3x3": partial(images.conv, channels=64, size=56, kernel=3),
    "conv_1x1": partial(images.conv, channels=192, size=28, kernel=1),
    "depthwise_3x3": partial(images.conv, channels=96, size=56, kernel=3, groups=96),
    "depthwise_5x5": partial(images.conv, channels=240, size=28, kernel=5, groups=240),
    "max_pool_3x3": images.max_pool,
    "global_avg_pool": images.global_avg_pool,
    "maxout": images.maxout,
    "cos_sim": dense.cos_sim,
    "inverse_1000x8x8": dense.inverse,
}
