"""Prints saved rows as Markdown tables, and draws them as an SVG chart."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from comparison.report.chart import svg
from comparison.report.contests import contests_of
from comparison.report.tables import markdown
from comparison.rows import Row


def load(files: list[Path]) -> list[Row]:
    """A workload that was measured again in a later file takes all its rows from that one."""
    contests: dict[tuple[str, int], list[Row]] = {}
    for file in files:
        latest: dict[tuple[str, int], list[Row]] = {}
        for row in json.loads(file.read_text()):
            latest.setdefault((row["workload"], row["threads"]), []).append(row)
        contests |= latest
    return [row for rows in contests.values() for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(prog="report", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="saved by --json; later ones prevail")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="where to write the chart")
    options = parser.parse_args()
    try:
        if not (rows := load(options.files)):
            parser.error("there are no rows")
        print(markdown(rows))
        if options.svg:
            options.svg.write_text(svg(contests_of(rows)))
    except OSError as error:
        parser.error(str(error))
    except (ValueError, KeyError, TypeError) as error:
        parser.error(f"these are not saved rows: {error!r}")


if __name__ == "__main__":
    main()
