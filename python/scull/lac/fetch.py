"""Fetches Baidu's LAC models (Apache-2.0) from their package on PyPI, and prints their folder.

This file needs only the standard library and pip: tools/demo runs it before scull is built.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

MODES = ("seg", "lac", "rank")
VERSION = "2.1.2"
SHA256 = "22fcde0d5082d2044205ea6f6a7a9cd1f0d63e7b21b2dd5c9c73f27e7c0a3ef1"

# The package comes as source only, and `pip download` asks setuptools for its name and version.
# This PEP 517 backend answers instead, so the package's setup.py, which no longer works with
# today's setuptools, never runs.
_BACKEND = f"""
import pathlib

class __legacy__:
    @staticmethod
    def prepare_metadata_for_build_wheel(metadata_directory, config_settings=None):
        folder = pathlib.Path(metadata_directory, "lac-{VERSION}.dist-info")
        folder.mkdir()
        fields = "Metadata-Version: 2.1\\nName: lac\\nVersion: {VERSION}\\n"
        (folder / "METADATA").write_text(fields)
        return folder.name
"""


class FetchError(OSError):
    """The models could not be downloaded, or were not the expected ones."""


def cached_models() -> Path:
    """Where the models are kept, once they have been fetched."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "scull" / f"lac-{VERSION}"


def fetch_models() -> Path:
    """The folder of seg_model, lac_model and rank_model, under ~/.cache or $XDG_CACHE_HOME.

    The first call downloads them through pip, so pip's index, proxy and certificate settings apply.
    """
    folder = cached_models()
    if folder.is_dir():
        return folder
    print(f"Fetching Baidu's LAC models (65 MB) into {folder}", file=sys.stderr, flush=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # They are unpacked beside their place and renamed, so they are there whole or not at all.
    with tempfile.TemporaryDirectory(prefix="partial.", dir=folder.parent) as temporary:
        work = Path(temporary).absolute()
        _unpack_models(_download(work), work / "models")
        try:
            (work / "models").rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process got there first
                raise
    return folder


def _pip() -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if program := shutil.which("pip3") or shutil.which("pip"):
        return [program]
    raise FetchError(f"fetching LAC's models needs pip: run `{sys.executable} -m ensurepip`")


def _download(work: Path) -> Path:
    backend = work / "backend" / "setuptools"
    backend.mkdir(parents=True)
    (backend / "__init__.py").touch()
    (backend / "build_meta.py").write_text(_BACKEND)
    search_path = filter(None, [str(backend.parent), os.environ.get("PYTHONPATH")])
    # With the hash, pip does not even unpack another file.
    (work / "requirements.txt").write_text(f"lac=={VERSION} --hash=sha256:{SHA256}\n")
    options = ["--require-hashes", "--no-deps", "--use-pep517", "--no-build-isolation"]
    places = ["--requirement", str(work / "requirements.txt"), "--dest", str(work / "download")]

    pip = subprocess.run(
        [*_pip(), "download", "--disable-pip-version-check", *options, *places],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
        stdout=2,  # pip's progress bar must stay out of the caller's output
        check=False,
    )
    if pip.returncode == 0:
        for archive in (work / "download").iterdir():
            if hashlib.sha256(archive.read_bytes()).hexdigest() == SHA256:
                return archive
    raise FetchError(
        f"pip could not download lac=={VERSION} with SHA-256 {SHA256}; its messages are above. "
        f"Without an index, unpack LAC-{VERSION}.tar.gz and pass its folder LAC as model_path."
    )


def _unpack_models(archive: Path, target: Path) -> None:
    """Copies the contents of the models' plain files. No link, owner or mode is taken over."""
    models = {f"{mode}_model" for mode in MODES}
    with tarfile.open(archive) as tar:
        for member in tar:
            parts = PurePosixPath(member.name).parts[2:]  # below LAC-VERSION/LAC
            wanted = member.isfile() and len(parts) > 1 and parts[0] in models and ".." not in parts
            if wanted and (source := tar.extractfile(member)):
                path = target.joinpath(*parts)
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)
                    file.flush()
                    os.fsync(file.fileno())


if __name__ == "__main__":
    try:
        print(fetch_models())
    except OSError as error:
        sys.exit(str(error))
