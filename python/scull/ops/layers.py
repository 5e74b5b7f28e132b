"""Dense layers, tables, normalisation and attention."""

from collections.abc import Sequence

from ._call import Array, Many, Tensor, choose, operand, run, run_all

_SCALE_PER = {"column": 0, "row": 1}


def _last_axis(x: Tensor) -> int:
    return len(operand(x).shape) - 1


def quantize(x: Tensor, per: str = "column") -> tuple[Array, ...]:
    """The int8 values of a float32 matrix, and a scale for each "column" or "row"."""
    return run_all("quantize", {"X": x}, ["Values", "Scales"], per=choose("per", per, _SCALE_PER))


def dequantize(values: Tensor, scales: Tensor, per: str = "column") -> Array:
    """The float32 matrix that the results of quantize stand for."""
    inputs = {"Values": values, "Scales": scales}
    return run("dequantize", inputs, per=choose("per", per, _SCALE_PER))


def fc(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    relu: bool = False,
    scales: Tensor | None = None,
) -> Array:
    """x @ weight + bias, for x [..., K] and weight [K, N], and then optionally relu.

    With scales [N], the weight is int8, as quantize gives it. Then x is float32, each of its rows
    is rounded to 8 bits, and there is no gradient.
    """
    if scales is not None:
        return run("quantized_fc", {"X": x, "W": weight, "Scales": scales, "Bias": bias}, relu=relu)
    inputs = {"Input": x, "W": weight, "Bias": bias}
    return run("fc", inputs, in_num_col_dims=-1, activation_type="relu" if relu else "")


def fc_softmax(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, log: bool = False
) -> Array:
    """softmax(fc(x, weight, bias)) with no buffer for the logits, for x [M, K]. No gradient."""
    return run("packed_fc_softmax", {"X": x, "W": weight, "Bias": bias}, log=log)


def softmax(x: Tensor, axis: int = -1) -> Array:
    """exp(x) / sum(exp(x)) along an axis."""
    return run("softmax", {"X": x}, axis=axis)


def log_softmax(x: Tensor, axis: int = -1) -> Array:
    """The logarithm of softmax, finite even where that underflows."""
    return run("log_softmax", {"X": x}, axis=axis)


def embedding(table: Tensor, ids: Tensor, *, padding_id: int = -1) -> Array:
    """table[ids], but zeros for the padding id."""
    return run("lookup_table_v2", {"W": table, "Ids": ids}, padding_idx=padding_id)


def layer_norm(
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    *,
    epsilon: float = 1e-5,
) -> Array:
    """Gives x + residual the mean 0 and the variance 1 along its last axis; scales and shifts."""
    inputs = {"X": x, "Y": residual, "Scale": scale, "Bias": bias}
    operator, output = ("layer_norm", "Y") if residual is None else ("skip_layernorm", "Out")
    return run(operator, inputs, output, begin_norm_axis=_last_axis(x), epsilon=epsilon)


def batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-5,
    layout: str = "NCHW",
) -> Array:
    """(x - mean) / sqrt(variance + epsilon) * scale + bias, with a value for each channel."""
    inputs = {"X": x, "Mean": mean, "Variance": variance, "Scale": scale, "Bias": bias}
    return run("batch_norm", inputs, "Y", is_test=True, epsilon=epsilon, data_layout=layout)


def batch_norm_training(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    layout: str = "NCHW",
) -> tuple[Array, ...]:
    """batch_norm by the batch's own mean and biased variance. Returns (y, mean, variance).

    The last two are momentum * the given one + (1 - momentum) * the batch's, and have no gradient.
    """
    inputs = {"X": x, "Mean": mean, "Variance": variance, "Scale": scale, "Bias": bias}
    outputs = ["Y", "MeanOut", "VarianceOut"]
    return run_all(
        "batch_norm", inputs, outputs, momentum=momentum, epsilon=epsilon, data_layout=layout
    )


def dropout(x: Tensor, probability: float = 0.5, *, seed: int, upscale: bool = True) -> Array:
    """Zeroes each element with that probability, and if upscale divides by 1 - probability.

    One seed always drops the same elements, so give each call its own.
    """
    return run(
        "dropout",
        {"X": x},
        dropout_prob=probability,
        dropout_implementation="upscale_in_train" if upscale else "downgrade_in_infer",
        fix_seed=True,
        seed=seed,
    )


def embedding_layer_norm(
    tables: Sequence[Tensor],
    ids: Sequence[Tensor],
    scale: Tensor,
    bias: Tensor,
    *,
    epsilon: float = 1e-5,
) -> Array:
    """layer_norm of the sum of tables[k][ids[k]]. The ids are int64: [B, L], or ragged."""
    inputs = {"Embs": Many(tables), "Ids": Many(ids), "Scale": scale, "Bias": bias}
    return run("fused_embedding_eltwise_layernorm", inputs, epsilon=epsilon)


def attention(
    qkv: Tensor, heads: int, bias: Tensor | None = None, *, scale: float | None = None
) -> Array:
    """softmax(scale * Q @ K.T + bias) @ V for each sequence and head. No gradient.

    qkv is [B, L, 3 * heads * d], or ragged [T, 3 * heads * d]: the Q of all heads, then K, then V.
    bias, for padded input only, broadcasts to [B, heads, L, L]. The scale defaults to d ** -0.5.
    """
    if scale is None:
        scale = (3 * max(heads, 1) / max([1, *operand(qkv).shape[-1:]])) ** 0.5
    return run("attention", {"QKV": qkv, "Bias": bias}, heads=heads, alpha=scale)


def tree2col(x: Tensor, edges: Tensor, max_depth: int = 2) -> Array:
    """The patches [B, n, 3F] of trees with features x [B, n, F].

    edges is int32 [B, E, 2]: (parent, child), with nodes counted from 1. A 0 ends the list.
    """
    return run("tree2col", {"X": x, "Edges": edges}, max_depth=max_depth)


def tree_conv(x: Tensor, edges: Tensor, weight: Tensor, max_depth: int = 2) -> Array:
    """The patches of tree2col times a weight [F, 3, O, K], as [B, n, O, K]."""
    inputs = {"NodesVector": x, "EdgeSet": edges, "Filter": weight}
    return run("tree_conv", inputs, max_depth=max_depth)
