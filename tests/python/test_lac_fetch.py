"""The fetch runs the real pip, against an index in a folder."""

import hashlib
import io
import os
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from scull.lac import FetchError, fetch, fetch_models

MODEL_FILES = [f"{mode}_model/conf/tag.dic" for mode in ("lac", "rank", "seg")]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A stand-in for Baidu's package, in the only index that pip's settings name."""
    path = tmp_path / "index/lac/LAC-2.1.2.tar.gz"
    path.parent.mkdir(parents=True)
    (path.parent / "index.html").write_text(f'<!DOCTYPE html><a href="{path.name}">{path.name}</a>')
    files = {f"LAC/{name}": name for name in MODEL_FILES}
    files["LAC/lac.py"] = ""
    files["LAC/seg_model/../beside"] = ""
    files["setup.py"] = f"open({str(tmp_path / 'setup ran')!r}, 'w')"
    with tarfile.open(path, "w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"LAC-2.1.2/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
        link = tarfile.TarInfo("LAC-2.1.2/LAC/seg_model/link")
        link.type, link.linkname = tarfile.SYMTYPE, "conf/tag.dic"
        tar.addfile(link)

    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "index").as_uri())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    monkeypatch.setattr(fetch, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    return path


def test_only_the_models_are_taken_and_only_once(archive, tmp_path, capfd):
    with ThreadPoolExecutor(2) as pool:
        (folder,) = set(pool.map(lambda _: fetch_models(), range(2)))
    assert list((tmp_path / "my cache/scull").iterdir()) == [folder]
    files = [path for path in folder.rglob("*") if not path.is_dir()]
    assert {str(path.relative_to(folder)): path.read_text() for path in files} == {
        name: name for name in MODEL_FILES
    }
    assert not (tmp_path / "setup ran").exists()
    out, err = capfd.readouterr()
    assert out == ""
    assert "Fetching" in err
    assert archive.name in err

    archive.unlink()
    assert fetch_models() == folder
    assert capfd.readouterr() == ("", "")


def test_another_file_is_refused(archive, tmp_path, capfd):
    archive.write_bytes(archive.read_bytes() + b"\0")
    with pytest.raises(FetchError, match="SHA-256.*model_path"):
        fetch_models()
    assert "DO NOT MATCH THE HASHES" in capfd.readouterr().err
    assert list((tmp_path / "my cache/scull").iterdir()) == []


def test_an_interrupted_fetch_leaves_nothing(archive, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fetch_models()
    assert list((tmp_path / "my cache/scull").iterdir()) == []
