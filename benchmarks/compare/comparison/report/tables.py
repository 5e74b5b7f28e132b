"""Markdown tables of time, peak memory and start-up, with the best of each line in bold."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator
from operator import itemgetter

from comparison.report.contests import Contest, contests_of, ratio_text, thread_count, title
from comparison.rows import NO_COUNTERPART, Row, start_ms

Measure = Callable[[Row], float]


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def measured(contest: Contest, measure: Measure) -> dict[str, float]:
    return {engine: measure(row) for engine, row in contest.rows.items() if "error" not in row}


def failed(row: Row) -> bool:
    return bool(row.get("error", NO_COUNTERPART) != NO_COUNTERPART)


def cells(contest: Contest, engines: list[str], measure: Measure) -> Iterator[str]:
    values = measured(contest, measure)
    for engine in engines:
        if engine not in values:
            yield "failed" if failed(contest.rows.get(engine, {})) else "–"
        elif values[engine] == min(values.values()):
            yield f"**{figure(values[engine])}**"
        else:
            yield figure(values[engine])


def speed(contest: Contest, _: Measure) -> str:
    if not contest.scull:
        return "–"
    ratio = contest.scull["speed_ratio"]
    return ratio_text(ratio) + (" **slower**" if ratio < 1 else "")


def share(contest: Contest, measure: Measure) -> str:
    peers = measured(contest, measure)
    if (ours := peers.pop("scull", None)) is None or not peers:
        return "–"
    least = min(peers.values())
    return f"{ours / least:.0%}" + (" **more**" if ours > least else "")


def table(
    contests: list[Contest], measure: Measure, head: str, verdict: Callable[[Contest, Measure], str]
) -> str:
    names = {engine for contest in contests for engine in contest.rows}
    engines = sorted(names, key=lambda engine: (engine != "scull", engine))
    lines = [
        ["Workload", "Threads", *map(title, engines), head],
        ["---"] + ["--:"] * (len(engines) + 2),
    ]
    for contest in contests:
        figures = cells(contest, engines, measure)
        lines.append([contest.workload, str(contest.threads), *figures, verdict(contest, measure)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(contests: list[Contest], threads: int) -> str:
    chosen = [contest for contest in contests if contest.threads == threads]
    ratios = {c.workload: c.scull["speed_ratio"] for c in chosen if c.scull}
    if not ratios:
        return f"- On {thread_count(threads)}, nothing could be compared."
    lowest = min(ratios, key=ratios.__getitem__)
    text = (
        f"- On {thread_count(threads)}, the geometric mean is"
        f" {ratio_text(statistics.geometric_mean(ratios.values()))}."
        f" scull is slower on {sum(ratio < 1 for ratio in ratios.values())} of {len(ratios)};"
        f" the lowest is {ratio_text(ratios[lowest])}, on {lowest}."
    )
    missing = [contest.workload for contest in chosen if not contest.scull]
    return text + (f" Not compared: {', '.join(missing)}." if missing else "")


def failures(contests: list[Contest]) -> list[str]:
    lines = (
        f"- {title(engine)} on {contest.workload}: `{row['error'].replace('`', '')}`"
        for contest in contests
        for engine, row in contest.rows.items()
        if failed(row)
    )
    return list(dict.fromkeys(lines))


def markdown(rows: list[Row]) -> str:
    contests = contests_of(rows)
    thread_counts = sorted({contest.threads for contest in contests})
    parts = [
        "Median milliseconds for a run:",
        table(contests, itemgetter("median_ms"), "Speed against the fastest peer", speed),
        "\n".join(summary(contests, threads) for threads in thread_counts),
    ]
    if all("peak_rss_mb" in row or "error" in row for row in rows):
        parts += [
            "Peak memory, MiB:",
            table(contests, itemgetter("peak_rss_mb"), "Share of the leanest peer's", share),
            "Load and first run, milliseconds:",
            table(contests, start_ms, "Share of the quickest peer's", share),
        ]
    if lines := failures(contests):
        parts += ["Failures:", "\n".join(lines)]
    return "\n\n".join(parts)
