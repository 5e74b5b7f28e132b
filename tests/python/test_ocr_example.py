"""examples/ocr.py reads pages that are rendered here, with PaddleOCR's models."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT.parent / "shared/models"
pytestmark = pytest.mark.skipif(not MODELS.exists(), reason=f"needs the models in {MODELS}")

# Each text's left end and baseline, in reading order.
TEXTS = {"Kernels": (40, 84), "2048": (440, 80), "Balloon": (40, 190), "Harbour": (240, 300)}


def page():
    image = np.full((360, 640, 3), 255, np.uint8)
    for text, origin in TEXTS.items():
        cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 1.4, (60, 0, 0), 2, cv2.LINE_AA)
    return image


def ocr(path, *options, det="ocr_det_v4", rec="ocr_rec_v4"):
    command = [sys.executable, ROOT / "examples/ocr.py", path, *options]
    command += ["--det", MODELS / det, "--rec", MODELS / rec]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def read(tmp_path):
    def read(image, *options, **models):
        cv2.imwrite(str(tmp_path / "page.png"), image)
        result = ocr(tmp_path / "page.png", *options, **models)
        assert result.returncode == 0, result.stderr
        rows = [line.split("\t") for line in result.stdout.splitlines()]
        assert all(0.5 <= float(confidence) <= 1 for _, confidence, _ in rows)
        return {text: np.int32([xy.split(",") for xy in box.split()]) for box, _, text in rows}

    return read


@pytest.mark.parametrize(
    ("det", "rec", "scale"), [("ocr_det_v4", "ocr_rec_v4", 2), ("ocr_det_v3", "ocr_rec_crnn", 1)]
)
def test_texts_come_in_order_with_their_boxes(read, tmp_path, det, rec, scale):
    image = cv2.resize(page(), None, fx=scale, fy=scale)
    boxes = read(image, "--draw", tmp_path / "drawn.png", det=det, rec=rec)
    assert list(boxes) == list(TEXTS)
    drawn = cv2.imread(str(tmp_path / "drawn.png"))
    for text, (_, _, _, bottom_left) in boxes.items():
        assert np.abs(bottom_left / scale - TEXTS[text]).max() < 20
        assert drawn[bottom_left[1], bottom_left[0]].tolist() == [0, 0, 255]


def test_slanted_text(read):
    turn = cv2.getRotationMatrix2D((320, 180), -7, 0.9)
    slanted = cv2.warpAffine(page(), turn, (640, 360), borderValue=(255, 255, 255))
    assert set(read(slanted)) == set(TEXTS)


def test_upside_down_text_needs_the_classifier(read):
    turned = cv2.rotate(page(), cv2.ROTATE_180)
    assert "Harbour" not in read(turned)
    assert {"Kernels", "Harbour"} <= set(read(turned, "--cls", MODELS / "ocr_cls"))


def test_a_blank_sliver_has_no_text(read):
    assert read(np.full((3, 200), 255, np.uint8)) == {}


def test_a_dictionary_reads_the_same_however_it_was_saved(read, tmp_path):
    lines = (MODELS / "ocr_rec_crnn/dict.txt").read_text("utf-8").splitlines()
    untidy = "\ufeff" + "".join(f"  {line} \t\r\n" for line in lines) + "\r\n  \r\n"
    (tmp_path / "dict.txt").write_bytes(untidy.encode())
    options = ("--dict", tmp_path / "dict.txt")
    assert list(read(page(), *options, det="ocr_det_v3", rec="ocr_rec_crnn")) == list(TEXTS)


def test_wrong_files_get_a_message(tmp_path):
    path = tmp_path / "page.png"
    path.write_text("no image")
    assert ocr(path).stderr == f"ocr.py: {path} is not an image that OpenCV reads\n"
    cv2.imwrite(str(path), page())
    result = ocr(path, "--dict", MODELS / "ocr_rec_crnn/dict.txt")
    assert result.returncode == 1
    assert "should have 6623 lines" in result.stderr
