"""Check that includes point one way, as docs/architecture.md describes.

Usage: check_includes.py FILE..., from the repository's root.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^#\s*include "([^"]+)"', re.MULTILINE)

# A file may include those of its own layer and of the ones before it.
LAYERS = [
    "paddle/fluid/platform/",
    "paddle/fluid/framework/",
    "paddle/fluid/operators/math/",
    "paddle/fluid/operators/",
    "paddle/fluid/inference/",
    "paddle/fluid/training/",
    "tools/",
    "paddle/fluid/pybind/",
]
FRAMEWORK, FUNCTORS = 1, 2
# All that a functor may know of the framework.
TENSOR_HEADERS = {
    "argument_check",
    "data_type",
    "generator",
    "lod",
    "selected_rows",
    "shape",
    "tensor",
}


def layer_of(path: str) -> int:
    """Tests, benchmarks and examples come last."""
    return next((i for i, folder in enumerate(LAYERS) if path.startswith(folder)), len(LAYERS))


def faults(path: str) -> Iterator[str]:
    layer = layer_of(path)
    for header in INCLUDE.findall(Path(path).read_text("utf-8")):
        if layer_of(header) > layer:
            yield f"{path}: includes {header}, of a later layer"
        of_framework = layer_of(header) == FRAMEWORK and Path(header).stem not in TENSOR_HEADERS
        if layer == FUNCTORS and of_framework:
            yield f"{path}: includes {header}, but a functor knows only tensors"


def main() -> int:
    found = [fault for path in sys.argv[1:] for fault in faults(path)]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
