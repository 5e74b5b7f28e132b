"""Baidu's models give the answers that were recorded from its package under Paddle 1.8.5."""

import json
from pathlib import Path

import pytest

from scull.lac import LAC
from scull.lac.fetch import cached_models

ANSWERS = Path(__file__).resolve().parents[3] / "shared/models/lac_answers.json"


@pytest.mark.skipif(not ANSWERS.exists(), reason=f"needs {ANSWERS}")
@pytest.mark.skipif(not cached_models().exists(), reason="needs the models: run tools/demo")
@pytest.mark.parametrize("mode", ["seg", "lac", "rank"])
def test_recorded_answers(mode):
    records = json.loads(ANSWERS.read_text("utf-8"))
    texts, answers = ([record[key] for record in records] for key in ("text", mode))
    lac = LAC(mode=mode)
    assert [lac.run(text) for text in texts] == answers
    assert lac.run(texts) == answers
