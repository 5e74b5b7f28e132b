"""Classifiers over too many classes for a softmax: sampled ones, and those along a binary tree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InvalidArgumentError
from ._call import Array, Tensor, operand, run, run_all, type_code

_TABLES = ["CustomDistProbs", "CustomDistAlias", "CustomDistAliasProbs"]


class Sampler:
    """A distribution over the classes from 0 to classes - 1. A seed fixes its draws."""

    def __init__(self, classes: int, *, log_uniform: bool = False) -> None:
        """A uniform one, or one with P(k) proportional to log((k + 2) / (k + 1))."""
        self.classes = classes
        self._kind = int(log_uniform)
        self._tables: dict[str, Array] = {}

    @classmethod
    def from_weights(cls, weights: Tensor) -> "Sampler":
        """One with P(k) proportional to weights[k]."""
        tables = run_all("alias_tables", {"Weights": np.asarray(weights, np.float64)}, _TABLES)
        sampler = cls(len(tables[0]))
        sampler._kind = 2
        sampler._tables = dict(zip(_TABLES, tables, strict=True))
        return sampler

    def sample(self, count: int, *, seed: int) -> Array:
        """int64 [count], drawn with replacement."""
        return run("sample", self._tables, count=count, **self._attributes(seed))

    def _attributes(self, seed: int) -> dict[str, Any]:
        return {"sampler": self._kind, "num_total_classes": self.classes, "seed": seed}


def sample_with_prob(
    labels: Tensor, sampler: Sampler, count: int, *, seed: int, dtype: Any = np.float32
) -> tuple[Array, ...]:
    """(samples, probabilities), both [N, T + count], for labels int64 [N, T].

    Each row has its labels and then the same distinct draws, and how likely each was to be drawn.
    """
    return run_all(
        "sample_with_prob",
        {"Labels": labels, **sampler._tables},
        ["Samples", "Probabilities"],
        count=count,
        dtype=type_code(dtype),
        **sampler._attributes(seed),
    )


def sample_logits(
    logits: Tensor,
    labels: Tensor,
    samples: Tensor,
    probabilities: Tensor,
    *,
    remove_accidental_hits: bool = True,
) -> Array:
    """logits[i, samples[i, j]] - log(probabilities[i, j]), from what sample_with_prob gave.

    An accidental hit, which is a draw that equals one of the row's labels, gets about -1e20.
    """
    inputs = {
        "Logits": logits,
        "Labels": labels,
        "CustomizedSamples": samples,
        "CustomizedProbabilities": probabilities,
    }
    return run(
        "sample_logits",
        inputs,
        "SampledLogits",
        num_samples=operand(samples).shape[-1] - operand(labels).shape[-1],
        use_customized_samples=True,
        remove_accidental_hits=remove_accidental_hits,
    )


def nce(
    x: Tensor,
    labels: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    sampler: Sampler,
    negatives: int = 10,
    seed: int,
) -> tuple[Array, ...]:
    """(loss, samples): the noise-contrastive loss [N, 1], and each row's labels and negatives.

    x is [N, D], labels int64 [N, T] and weight [classes, D]. As in Paddle, a log-uniform sampler
    here never draws its last class.
    """
    return run_all(
        "nce",
        {"Input": x, "Label": labels, "Weight": weight, "Bias": bias, **sampler._tables},
        ["Cost", "SampleLabels"],
        num_neg_samples=negatives,
        **sampler._attributes(seed),
    )


@dataclass(frozen=True)
class Paths:
    """A path through a binary tree for each of N samples.

    Give int64 labels [N] in the complete tree over so many classes, or int64 nodes and bits
    [N, width], where a negative node ends a path.
    """

    labels: Tensor | None = None
    classes: int = 2
    nodes: Tensor | None = None
    bits: Tensor | None = None

    def _run(self, operator: str, inputs: dict[str, Any], **attributes: Any) -> Array:
        if (self.labels is None) == (self.nodes is None or self.bits is None):
            raise InvalidArgumentError("Paths takes either labels, or nodes and bits")
        # With custom paths, the operator wants labels but does not read them.
        labels = self.nodes if self.labels is None else self.labels
        paths = {"Label": labels, "PathTable": self.nodes, "PathCode": self.bits}
        return run(operator, inputs | paths, num_classes=self.classes, **attributes)


def hierarchical_sigmoid(
    x: Tensor, paths: Paths, weight: Tensor, bias: Tensor | None = None
) -> Array:
    """[N, 1]: the sum of log(1 + exp(z)) - bit * z along each path, for z of path_logits.

    As in Paddle, each position by which a path is shorter than the widest adds log(2).
    """
    return paths._run("hierarchical_sigmoid", {"X": x, "W": weight, "Bias": bias})


def path_logits(x: Tensor, paths: Paths, weight: Tensor, bias: Tensor | None = None) -> Array:
    """[N, width]: weight[node] @ x[i] + bias[node] for the nodes of path i, and 0 past its end."""
    return paths._run("path_logits", {"X": x, "W": weight, "Bias": bias})


def path_sum(z: Tensor, paths: Paths) -> Array:
    """[N, 1]: the sum of z[i, j] over the positions j of path i whose bit is set."""
    return paths._run("path_sum", {"X": z})
