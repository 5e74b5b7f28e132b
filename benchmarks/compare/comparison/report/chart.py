"""An SVG chart of scull's speed against the fastest peer.

Bars start at 1 on a logarithmic axis, so half the speed is as long a bar as twice the speed.
There is no background, and the colours read on white and on black.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from html import escape

from comparison.report.contests import Contest, ratio_text, thread_count, title

INK, WIN, LOSS = "#768390", "#2f81f7", "#e5602b"
WIDTH, TOP, PITCH, BAR = 820, 56, 20, 14
LETTER_WIDTH = 7
NOTE_WIDTH = 170  # kept free on the right, for the longest bar's note

Scale = Callable[[float], float]  # from a ratio to an x coordinate


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def grid_line(ratio: float, scale: Scale, bottom: int) -> str:
    x, opacity = scale(ratio), 1 if ratio == 1 else 0.25
    line = f'<path d="M{x:.1f} {TOP - 4}V{bottom}" stroke="{INK}" opacity="{opacity}"/>'
    return line + text(x, TOP - 10, f"{ratio:g}×", "middle")


def bar(contest: Contest, scale: Scale, y: int) -> str:
    if not contest.scull:
        return text(scale(1) + 6, y + BAR - 3, "not compared")
    ratio = contest.scull["speed_ratio"]
    left, right = sorted((scale(1), scale(ratio)))
    size = f'x="{left:.1f}" y="{y}" width="{right - left:.1f}" height="{BAR}"'
    note = f"{ratio_text(ratio)} {title(contest.scull['fastest_peer'])}"
    fill = LOSS if ratio < 1 else WIN
    return f'<rect {size} fill="{fill}"/>' + text(right + 6, y + BAR - 3, note)


def svg(contests: list[Contest]) -> str:
    labels = [f"{contest.workload}, {thread_count(contest.threads)}" for contest in contests]
    powers = [math.log2(contest.scull["speed_ratio"]) for contest in contests if contest.scull]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    left = LETTER_WIDTH * max(map(len, labels)) + 20
    bottom = TOP + PITCH * len(contests)

    def scale(ratio: float) -> float:
        return left + (math.log2(ratio) - low) / (high - low) * (WIDTH - left - NOTE_WIDTH)

    heading = "scull's speed over that of the fastest peer. Left of 1×, scull is slower."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 4}"'
        f' viewBox="0 0 {WIDTH} {bottom + 4}" role="img"'
        f' font-family="system-ui, sans-serif" font-size="12" fill="{INK}">',
        f"<title>{heading}</title>",
        text(WIDTH / 2, 18, heading, "middle"),
        *(grid_line(2.0**power, scale, bottom) for power in range(low, high + 1)),
    ]
    for index, (label, contest) in enumerate(zip(labels, contests, strict=True)):
        y = TOP + PITCH * index
        parts.append(text(left - 12, y + BAR - 3, label, "end") + bar(contest, scale, y))
    return "\n".join([*parts, "</svg>", ""])
