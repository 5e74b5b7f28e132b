"""Each example learns, as seen on data that it was not trained on."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from test_lac_train import SEG_TAGS, untrained

from scull.lac import LAC
from scull.lac.fetch import cached_models

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = [cached_models() / "seg_model", ROOT.parent / "shared/models/lac_seg"]
REAL = next((folder for folder in FOLDERS if folder.exists()), None)
NEW_WORDS = ["云上钢琴师", "猫系咖啡"]


def example(name):
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / f"{name}.py")))


def check_new_words(lac, texts, old_texts, folder, **options):
    def known(analyzer):
        return [word in analyzer.run(text.format(word)) for word in NEW_WORDS for text in texts]

    assert not any(known(lac))
    old_answers = lac.run(old_texts)
    example("new_words").teach(lac, NEW_WORDS, folder, **options)
    assert all(known(lac)) and all(known(LAC(folder)))
    assert lac.run(old_texts) == old_answers


@pytest.mark.skipif(not REAL, reason="needs the segmenter: run tools/demo")
def test_baidus_segmenter_learns_new_words_and_keeps_old_ones(tmp_path):
    texts = ["老师说{}明天就到", "{}受到年轻人的欢迎", "请帮我查一下{}在哪里"]
    old_texts = ["百度是一家高科技公司", "小王骑着自行车", "她在咖啡馆里弹钢琴", "今天下午三点开会"]
    check_new_words(LAC(REAL, "seg"), texts, old_texts, tmp_path)


def test_a_small_segmenter_learns_new_words_and_keeps_old_ones(tmp_path):
    script = example("new_words")
    phrases = list(filter(None, script.OPENINGS + script.ENDINGS + script.ORDINARY))
    lac = untrained(tmp_path / "old", SEG_TAGS, ["OOV", *sorted(set("".join(phrases + NEW_WORDS)))])
    # Its language has words of two characters.
    lines = [" ".join(text[i : i + 2] for i in range(0, len(text), 2)) for text in phrases]
    (tmp_path / "text").write_text("\n".join(lines), "utf-8")
    lac.train(tmp_path / "old", tmp_path / "text", iter_num=30, learning_rate=0.02)
    check_new_words(
        lac, ["音乐{}电影"], ["我很喜欢音乐", "他们正在讨论电影"], tmp_path / "new", rate=0.03
    )


def test_the_encoder_decoder_reverses_digits():
    script = example("seq2seq")
    strings = script.random_strings(200, seed=1000)
    answers = script.decode(script.train(), strings)
    assert sum(a == digits[::-1] for a, digits in zip(answers, strings, strict=True)) >= 190


def test_word_vectors_gather_by_topic():
    script = example("word2vec")
    words, vectors = script.learn(script.made_up_text())
    for topic in map(str.split, script.TOPICS):
        for word in topic:
            assert set(script.neighbours(word, words, vectors)) < set(topic)
