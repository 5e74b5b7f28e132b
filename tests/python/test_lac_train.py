"""LAC.train on small models with random weights."""

import pytest
from taggers import tagger
from test_lac import write_lines

from scull.lac import LAC

SEG_TAGS = ["-B", "-I", "-E", "-S"]
LAC_TAGS = ["n-B", "n-I", "v-B", "v-I", "TIME-B", "TIME-I", "O"]
TOKENS = ["OOV", *"春天花朵开了长江大桥/", "春天", "长江"]
SEG_TEXT = "春天 花朵 开 了\n长江大桥 开 了\n花 开\n"
LAC_TEXT = "春天/TIME 花朵/n 开了/v\n长江大桥/n //n 开/v\n"
QUICKLY = {"iter_num": 60, "learning_rate": 0.02, "progress": False}


def untrained(folder, tags, tokens=TOKENS):
    graph = tagger(len(tokens), len(tags))
    graph.set_outputs(path="path")
    graph.save(folder / "model")
    write_lines(folder / "conf/word.dic", [f"{i}\t{token}" for i, token in enumerate(tokens)])
    write_lines(folder / "conf/tag.dic", [f"{i}\t{tag}" for i, tag in enumerate(tags)])
    write_lines(folder / "conf/q2b.dic", ["長\t长"])
    write_lines(folder / "conf/small_seg.dic", ["春天 100", "长江 100"])
    return LAC(folder)


@pytest.mark.parametrize(
    ("tags", "text", "answer"),
    [
        (SEG_TAGS, SEG_TEXT, ["春天", "花朵", "开", "了"]),
        (LAC_TAGS, LAC_TEXT, [["春天", "花朵", "开了"], ["TIME", "n", "v"]]),
    ],
)
def test_the_tuned_model_is_used_and_saved(tmp_path, capsys, tags, text, answer):
    lac, corpus, tuned = untrained(tmp_path / "old", tags), tmp_path / "text", tmp_path / "a/模型"
    corpus.write_text(text, "utf-8")
    lac.add_word("江 大")
    lac.train(tuned, corpus, corpus, **QUICKLY)
    before, after = capsys.readouterr().out.splitlines()
    assert before != after == "[test] P: 1.00000, R: 1.00000, F1: 1.00000"
    assert lac.run("春天花朵开了") == LAC(tuned).run("春天花朵开了") == answer
    assert LAC(tmp_path / "old").run("春天花朵开了") != answer
    assert lac.run("长江大桥") != LAC(tuned).run("长江大桥")  # the phrase still holds

    lac.train(tuned, corpus, iter_num=1, thread_num=1)  # in place
    assert LAC(tuned).run("春天花朵开了") == answer


def test_white_space_and_line_ends_make_no_difference(tmp_path):
    untidy = "\ufeff" + SEG_TEXT.replace("\n", " \r\n\u3000\r\n").replace(" ", "\t\u3000 ")
    for name, text in [("tidy", SEG_TEXT), ("untidy", untidy)]:
        (tmp_path / "text").write_bytes(text.encode())
        untrained(tmp_path / "old", SEG_TAGS).train(tmp_path / name, tmp_path / "text")
    tidy, other = (tmp_path / name / "model/model.pdiparams" for name in ("tidy", "untidy"))
    assert tidy.read_bytes() == other.read_bytes()


@pytest.mark.parametrize(
    ("tags", "data", "words"),
    [
        (SEG_TAGS, b" \n", "no sentence"),
        (SEG_TAGS, SEG_TEXT.encode("gbk"), "save it as UTF-8"),
        (SEG_TAGS, LAC_TEXT.encode(), "mode 'lac'"),
        (LAC_TAGS, "花/n\n\n花/n 开".encode(), "line 3: expected WORD/LABEL, got '开'"),
        (LAC_TAGS, "花/noun".encode(), "line 1: .*'花/noun'; it has n v TIME"),
    ],
)
def test_bad_text_is_named_before_anything_is_written(tmp_path, tags, data, words):
    (tmp_path / "text").write_bytes(data)
    with pytest.raises(ValueError, match=words):
        untrained(tmp_path / "old", tags).train(tmp_path / "new", tmp_path / "text")
    assert not (tmp_path / "new").exists()


def test_bad_paths_are_found_before_the_first_step(tmp_path, capsys):
    lac, corpus = untrained(tmp_path / "seg_model", SEG_TAGS), tmp_path / "text"
    corpus.write_text(SEG_TEXT, "utf-8")
    with pytest.raises(FileNotFoundError, match="absent"):
        lac.train(tmp_path / "new", corpus, tmp_path / "absent")
    with pytest.raises(OSError, match="cannot write"):
        lac.train(corpus / "new", corpus)
    with pytest.raises(ValueError, match="would be loaded in place"):
        lac.train(tmp_path, corpus)
    assert capsys.readouterr().err == ""
