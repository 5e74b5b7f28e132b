"""From scores to the best labels. Nothing here has a gradient."""

from collections.abc import Sequence

from ._call import Array, Many, Tensor, run, run_all


def crf_decode(emission: Tensor, transition: Tensor, lengths: Tensor | None = None) -> Array:
    """The best tags under the scores of crf_loss: ragged [T, 1], or with lengths [S, L]."""
    inputs = {"Emission": emission, "Transition": transition, "Length": lengths}
    return run("crf_decoding", inputs, "ViterbiPath")


def viterbi_decode(
    emission: Tensor, transition: Tensor, lengths: Tensor, *, start_and_end_tags: bool = False
) -> tuple[Array, ...]:
    """(scores, paths) for emission [S, L, K] and transition [K, K].

    With start_and_end_tags, the last tag starts each path and the one before it ends it.
    """
    inputs = {"Input": emission, "Transition": transition, "Length": lengths}
    outputs = ["Scores", "Path"]
    return run_all("viterbi_decode", inputs, outputs, include_bos_eos_tag=start_and_end_tags)


def ctc_align(ids: Tensor, *, blank: int = 0, merge_repeated: bool = True) -> Array:
    """Merges equal neighbours in each sequence of ids [T, 1], and then drops the blanks."""
    return run("ctc_align", {"Input": ids}, "Output", blank=blank, merge_repeated=merge_repeated)


def beam_search(
    last_ids: Tensor,
    last_scores: Tensor,
    scores: Tensor,
    ids: Tensor | None = None,
    *,
    beam_size: int,
    end_id: int,
    level: int = 0,
    accumulated: bool = True,
) -> tuple[Array, ...]:
    """One step: (ids, scores, parents) of the best candidates of each source.

    scores is [P, W], a row for each prefix, and that level of its offsets groups them by source.
    A candidate's token is in `ids`, or else is its column. Unless accumulated, scores holds this
    step's probabilities. last_ids and last_scores are each prefix's, from the step before.
    """
    return run_all(
        "beam_search",
        {"pre_ids": last_ids, "pre_scores": last_scores, "scores": scores, "ids": ids},
        ["selected_ids", "selected_scores", "parent_idx"],
        beam_size=beam_size,
        end_id=end_id,
        level=level,
        is_accumulated=accumulated,
    )


def beam_search_decode(
    ids: Sequence[Tensor], scores: Sequence[Tensor], *, end_id: int
) -> tuple[Array, ...]:
    """(ids, scores) by source, hypothesis and token, from what each step of beam_search gave."""
    inputs = {"Ids": Many(ids), "Scores": Many(scores)}
    return run_all("decode_beams", inputs, ["SentenceIds", "SentenceScores"], end_id=end_id)


def gather_tree(ids: Tensor, parents: Tensor) -> Array:
    """Whole hypotheses from each step's ids and parents, all [steps, batch, beam]."""
    return run("gather_tree", {"Ids": ids, "Parents": parents})
