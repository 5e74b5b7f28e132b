"""Prints how long `import scull` takes beyond `import numpy`, as medians over fresh processes."""

import statistics
import subprocess
import sys

PROCESSES = 15
SCRIPT = """
from time import perf_counter
start = perf_counter()
import numpy
middle = perf_counter()
import scull
print(middle - start, perf_counter() - middle)
"""


def main() -> None:
    lines = [subprocess.check_output([sys.executable, "-c", SCRIPT]) for _ in range(PROCESSES)]
    times = [[1000 * float(word) for word in line.split()] for line in lines]
    numpy, scull = map(statistics.median, zip(*times, strict=True))
    ratio = statistics.median(ours / theirs for theirs, ours in times)
    print(f"NumPy takes {numpy:.0f} ms, and scull adds {scull:.0f} ms: {ratio:.2f} of that")


if __name__ == "__main__":
    main()
