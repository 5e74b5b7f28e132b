"""An engine is timed only if its outputs agree with the others'."""

from __future__ import annotations

import sys

import numpy as np

from comparison.models.entrants import Entrant, Peer

AGREEMENT = 2e-3  # for floats, as a share of the output's largest magnitude
NOISE = 1e-6  # a sigmoid whose outputs are all near 0 is no better than this in some engines


def mismatch(entrant: Entrant, judge: Entrant) -> str:
    for index in range(len(judge.workload.files())):
        outputs = entrant.outputs(index)
        for name, want in judge.outputs(index).items():
            got = outputs.get(name)
            if got is None or (got.shape, got.dtype) != (want.shape, want.dtype):
                return f"{name} is missing, or has another shape or dtype"
            if want.dtype.kind == "f":
                bound = AGREEMENT * np.abs(want[np.isfinite(want)]).max(initial=0)
                same = np.isclose(got, want, rtol=0, atol=max(bound, NOISE), equal_nan=True)
            else:
                same = got == want
            if not same.all():
                return f"{name} differs in {same.size - same.sum()} of {same.size} values"
    return ""


def cross_check(entrants: list[Entrant]) -> None:
    """Gives an error to whoever differs from the peer that most entrants agree with."""
    if not (peers := [entrant for entrant in entrants if isinstance(entrant, Peer)]):
        print("no peer ran: the outputs are unchecked", file=sys.stderr)
        return
    judge = min(peers, key=lambda peer: sum(bool(mismatch(other, peer)) for other in entrants))
    for entrant in entrants:
        if fault := mismatch(entrant, judge):
            entrant.error = f"wrong output, against {judge.engine} {judge.setting}: {fault}"
