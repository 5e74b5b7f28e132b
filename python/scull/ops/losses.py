"""Losses. Each gives a column, with a row for each sample or sequence."""

from ._call import Array, Tensor, run


def cross_entropy(
    x: Tensor, labels: Tensor, *, logits: bool = False, soft: bool = False, ignore: int = -100
) -> Array:
    """-log(p[label]) along the last axis, where p is x or, with `logits`, its softmax.

    labels is int64 [..., 1], or if soft a distribution like x. The label `ignore` costs nothing.
    """
    operator, slot, output = (
        ("softmax_with_cross_entropy", "Logits", "Loss") if logits else ("cross_entropy", "X", "Y")
    )
    return run(operator, {slot: x, "Label": labels}, output, soft_label=soft, ignore_index=ignore)


def cos_sim(x: Tensor, y: Tensor) -> Array:
    """The cosine between each row of x and that of y, which may have only one."""
    return run("cos_sim", {"X": x, "Y": y})


def crf_loss(
    emission: Tensor, transition: Tensor, labels: Tensor, lengths: Tensor | None = None
) -> Array:
    """The negative log-likelihood of each sequence's labels under a linear-chain CRF.

    emission is ragged [T, K], or [S, L, K] with lengths, and has a label for each row. transition
    is [K + 2, K]: the scores to start with a tag, to end with it, and to step from one to another.
    """
    inputs = {"Emission": emission, "Transition": transition, "Label": labels, "Length": lengths}
    return run("linear_chain_crf", inputs, "LogLikelihood")


def ctc_loss(
    logits: Tensor,
    labels: Tensor,
    logit_lengths: Tensor | None = None,
    label_lengths: Tensor | None = None,
    *,
    blank: int = 0,
) -> Array:
    """The CTC loss of ragged logits [T, K] and labels [M, 1], or of [L, S, K] and [S, M]."""
    inputs = {
        "Logits": logits,
        "Label": labels,
        "LogitsLength": logit_lengths,
        "LabelLength": label_lengths,
    }
    return run("warpctc", inputs, "Loss", blank=blank)
