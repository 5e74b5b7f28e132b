"""Run clang-tidy on the sources named on stdin, but not on those that have passed unchanged.

Usage: clang_tidy.py BUILD_FOLDER CACHE_FOLDER, from the repository's root.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = re.compile(rb'^#include "([^"]+)"', re.MULTILINE)
# The build reports the compiler's warnings. One instruction set shows all of a SIMD source.
EXTRA_ARGUMENTS = ["--extra-arg=-w", "--extra-arg=-DHWY_COMPILE_ONLY_STATIC"]


def fingerprint(source: Path) -> str:
    """A hash of the source, the project's headers that it reaches, and the configuration."""
    digest = hashlib.sha256()
    pending = [source, Path(".clang-tidy")]
    seen = set(pending)
    while pending:
        text = pending.pop().read_bytes()
        digest.update(text)
        headers = {Path(name.decode()) for name in INCLUDE.findall(text)} - seen
        seen |= headers
        pending += sorted(header for header in headers if header.exists())
    return digest.hexdigest()


def check(source: Path, database: str, cache: Path) -> bool:
    stamp = cache / fingerprint(source)
    if stamp.exists():
        return True
    command = ["clang-tidy", "--quiet", "-p", database, *EXTRA_ARGUMENTS, str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build, cache = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    # A test is compiled for the CPU and for the GPU; reading it once is enough.
    entries = json.loads((build / "compile_commands.json").read_text("utf-8"))
    commands = {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}
    named = {Path(line) for line in sys.stdin.read().splitlines()}
    sources = sorted(source for source in named if source.resolve() in commands)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        passed = list(pool.map(lambda source: check(source, database, cache), sources))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
