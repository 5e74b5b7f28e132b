#!/usr/bin/env python3
"""Reads the text in an image with PaddleOCR's models. Prints box, confidence and text by line.

    pip install opencv-python-headless
    examples/ocr.py page.png --det ch_PP-OCRv4_det_infer --rec ch_PP-OCRv4_rec_infer \\
        --dict ppocr_keys_v1.txt --draw boxes.png

PaddleOCR publishes the models ("inference model" in its tables) at
https://www.paddleocr.ai/latest/version2.x/ppocr/model_list.html
and their dictionaries in ppocr/utils of https://github.com/PaddlePaddle/PaddleOCR
"""

from __future__ import annotations

import argparse
import math
import sys
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

import scull

# An image is rows of BGR pixels; a box is four corners, clockwise.
Array: TypeAlias = NDArray[Any]


def predict(model: scull.Model, image: Array) -> Array:
    batch = image.transpose(2, 0, 1)[None]
    (output,) = model.run({model.inputs[0].name: batch}).values()
    result: Array = np.asarray(output)[0]
    return result


def detect(model: scull.Model, image: Array) -> list[Array]:
    """The boxes of the lines. The model marks the core of each, which is then widened."""
    size = np.array(image.shape[1::-1])
    scaled = np.maximum(np.round(size * min(1, 960 / size.max()) / 32), 1).astype(int) * 32
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
    probability = predict(model, (cv2.resize(image, scaled.tolist()) - mean) / deviation)[0]

    boxes = []
    cores = (probability > 0.3).astype(np.uint8)
    for contour in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][:1000]:
        centre, (width, height), angle = core = cv2.minAreaRect(contour)
        inside = np.zeros_like(cores)
        cv2.fillPoly(inside, [cv2.boxPoints(core).astype(np.int32)], [1])
        if min(width, height) < 3 or cv2.mean(probability, inside)[0] < 0.6:
            continue
        growth = 1.5 * width * height / (width + height)
        if min(width, height) + growth >= 5:
            corners = cv2.boxPoints((centre, (width + growth, height + growth), angle))
            boxes.append(np.clip(clockwise(corners) * size / scaled, 0, size).astype(np.float32))
    return boxes


def clockwise(corners: Array) -> Array:
    """Starts at the top left."""
    by_x = sorted(corners, key=lambda corner: corner[0])
    left, right = (sorted(pair, key=lambda corner: corner[1]) for pair in (by_x[:2], by_x[2:]))
    return np.array([left[0], right[0], right[1], left[1]])


def reading_order(boxes: list[Array]) -> list[Array]:
    """From the top, and from the left among boxes whose middles lie beside a row's first."""
    rows: list[list[Array]] = []
    for box in sorted(boxes, key=lambda box: box[:, 1].mean()):
        if rows and box[:, 1].mean() < rows[-1][0][2:, 1].mean():
            rows[-1].append(box)
        else:
            rows.append([box])
    return [box for row in rows for box in sorted(row, key=lambda box: box[0, 0])]


def cut_out(image: Array, box: Array) -> Array:
    """The box's contents as a level line. A tall box holds text that runs downwards."""
    width, height = (max(1, round(math.dist(box[0], box[i]))) for i in (1, 3))
    level = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    transform = cv2.getPerspectiveTransform(box, level)
    line = cv2.warpPerspective(image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.rot90(line) if height >= 1.5 * width else line


def fit(line: Array, height: int, least_width: int, most_width: int) -> Array:
    width = min(math.ceil(height * line.shape[1] / line.shape[0]), most_width)
    scaled = cv2.resize(line, (width, height)).astype(np.float32) / 127.5 - 1
    return np.pad(scaled, [(0, 0), (0, max(0, least_width - width)), (0, 0)])


def turn_upright(model: scull.Model, line: Array) -> Array:
    _, upside_down = predict(model, fit(line, 48, 192, 192))
    return np.rot90(line, 2) if upside_down > 0.9 else line


def recognise(model: scull.Model, characters: list[str], line: Array) -> tuple[str, float]:
    """The text and its confidence, by greedy CTC decoding."""
    declared_height = model.inputs[0].shape[2]
    steps = predict(model, fit(line, 32 if declared_height == 32 else 48, 320, 8192))
    # Class 0 is the blank. Some models have one more class than their dictionary: the space.
    classes = ["", *characters, " "]
    if len(classes) - steps.shape[1] not in (0, 1):
        raise ValueError(
            f"the recogniser has {steps.shape[1]} classes, so its dictionary should have "
            f"{steps.shape[1] - 2} lines or one more; this one has {len(characters)}"
        )
    best = steps.argmax(axis=1)
    kept = (best != 0) & (np.diff(best, prepend=0) != 0)
    confidence = float(steps[kept].max(axis=1).mean()) if kept.any() else 0.0
    return "".join(classes[k] for k in best[kept]), confidence


def read_characters(path: Path) -> list[str]:
    """One on each line. The first line that has only blanks is the space."""
    try:
        lines = [line.strip(" \t") for line in path.read_text("utf-8-sig").split("\n") if line]
    except FileNotFoundError:
        raise ValueError(f"no dictionary {path}; name the recogniser's with --dict") from None
    except UnicodeError:
        raise ValueError(f"{path} is in another encoding; save it as UTF-8") from None
    return [line or " " for index, line in enumerate(lines) if line or index == lines.index("")]


def main(options: argparse.Namespace) -> None:
    data = np.fromfile(options.image, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
    if image is None:
        raise ValueError(f"{options.image} is not an image that OpenCV reads")
    characters = read_characters(options.dict or options.rec / "dict.txt")
    detector, recogniser = scull.Model(options.det), scull.Model(options.rec)
    classifier = scull.Model(options.cls) if options.cls else None

    drawing = image.copy()
    for box in reading_order(detect(detector, image)):
        line = cut_out(image, box)
        if classifier:
            line = turn_upright(classifier, line)
        text, confidence = recognise(recogniser, characters, line)
        if text and confidence >= options.min_confidence:
            corners = box.round().astype(np.int32)
            print(" ".join(f"{x},{y}" for x, y in corners), f"{confidence:.3f}", text, sep="\t")
            # OpenCV's fonts have only ASCII.
            caption = f"{text if text.isascii() else ''} {confidence:.2f}".lstrip()
            above = (int(corners[0, 0]), max(12, int(corners[0, 1]) - 4))
            cv2.polylines(drawing, [corners], True, (0, 0, 255), 2)
            cv2.putText(drawing, caption, above, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 255))
    if options.draw:
        options.draw.write_bytes(cv2.imencode(options.draw.suffix, drawing)[1].tobytes())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("image", type=Path)
    add("--det", type=Path, metavar="DIR", required=True, help="the detector")
    add("--rec", type=Path, metavar="DIR", required=True, help="the recogniser")
    add("--cls", type=Path, metavar="DIR", help="the classifier that finds upside-down lines")
    add("--dict", type=Path, metavar="FILE", help="the characters (default: dict.txt in --rec)")
    add("--draw", type=Path, metavar="FILE", help="save the image with the results drawn on it")
    add("--min-confidence", type=float, default=0.5, metavar="P", help="default: %(default)s")
    try:
        main(parser.parse_args())
    except (OSError, ValueError, cv2.error, scull.Error) as error:
        sys.exit(f"ocr.py: {error}")
