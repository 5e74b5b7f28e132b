"""scull.lac on tiny models that give each token its own id as its tag and its weight."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import programs
import pytest

import scull
from scull.lac import LAC

# By id, a tag and the tokens that get it.
SEG_TOKENS = [("-B", "春|长"), ("-I", "江|a"), ("-E", "天| "), ("-S", "OOV")]
LAC_TOKENS = [
    ("n-B", "OOV|天下|长江|大桥|长江大|江大桥|T恤"),
    ("n-I", "朵"),
    ("n-B", "花|5G"),
    ("TIME-B", "春天"),
    ("v-B", "开"),
    ("O", " "),
]
PIECES = ["春天", "天下", "长江", "大桥", "长江大", "江大桥", "T恤", "花朵"]


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def write_model(folder, table, *inputs):
    kind = ("int64", [-1, 1], 1)
    copy = programs.operator("assign", {"X": inputs[-1]}, {"Out": "y"})
    programs.save(folder / "model", dict.fromkeys(inputs, kind), {"y": kind}, [copy])
    words = [f"{i}\t{token}" for i, (_, tokens) in enumerate(table) for token in tokens.split("|")]
    tags = [f"{i}\t{tag}" for i, (tag, _) in enumerate(table)]
    write_lines(folder / "conf/word.dic", words)
    write_lines(folder / "conf/tag.dic", ["0\trenamed-I", *tags])
    write_lines(folder / "conf/q2b.dic", ["長\t长", "開\t开", "\u3000\t ", "a\tunlisted"])
    write_lines(folder / "conf/small_seg.dic", [f"{piece} 100" for piece in PIECES])


@pytest.fixture
def models(tmp_path):
    folder = tmp_path / "模型"
    write_model(folder / "seg_model", SEG_TOKENS, "words")
    write_model(folder / "lac_model", LAC_TOKENS, "words")
    write_model(folder / "rank_model", LAC_TOKENS, "word", "entity")
    return folder


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("春天的长江天", ["春天", "的", "长江天"]),
        ("天天春", ["天天", "春"]),
        ("長江\u3000", ["長江\u3000"]),
        ("长a", ["长", "a"]),
        ("😀\n\0\ud800", ["😀", "\n", "\0", "\ud800"]),
    ],
)
def test_seg_cuts_the_original_text(models, text, words):
    assert LAC(models, "seg").run(text) == words


def test_lac_and_rank_label_and_weigh_words(models):
    words, labels = ["春天", "花朵", "開", "5G "], ["TIME", "n", "v", ""]
    assert LAC(models).run("春天花朵開5G ") == [words, labels]
    assert LAC(models, "rank").run("春天花朵開5G ") == [words, labels, [3, 2, 4, 5]]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("长江大桥", ["长江", "大桥"]),
        ("春天下", ["春天", "下"]),
        ("长江大", ["长江大"]),
        ("花朵", ["花", "朵"]),
        ("5G，5GB", ["5G", "，", "5", "G", "B"]),
        ("5GT恤", ["5G", "T恤"]),
    ],
)
def test_tokens_are_known_pieces_or_characters(models, text, tokens):
    write_lines(models / "lac_model/conf/tag.dic", [f"{i}\tn-B" for i in range(len(LAC_TOKENS))])
    assert LAC(models).run(text)[0] == tokens


@pytest.mark.parametrize(
    ("mode", "empty"), [("seg", []), ("lac", [[], []]), ("rank", [[], [], []])]
)
def test_a_text_gives_the_same_answer_in_a_list_and_among_threads(models, mode, empty):
    lac = LAC(models, mode)
    lac.add_word("天 花/X")
    texts = ["", "春天花朵开", "", "", "朵", "长江 5G", ""] * 50
    alone = [lac.run(text) for text in texts]
    assert alone[0] == empty
    assert lac.run(texts) == lac.run(iter(texts)) == lac.run(np.array(texts)) == alone
    assert lac.run([]) == []
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lac.run, texts)) == alone


@pytest.mark.parametrize(
    ("phrases", "expected"),
    [
        (["春天/SEASON"], "春天/SEASON/3 花朵/n/2 开/v/4"),
        (["花/A 朵"], "春天/TIME/3 花/A/2 朵/n/1 开/v/4"),
        (["天花"], "春/TIME/3 天花/n/3 朵/n/1 开/v/4"),
        (["春天花/LONG", "春天/SHORT"], "春天花/LONG/3 朵/n/1 开/v/4"),
        (["春/SHORT", "春天花草/LONG"], "春/SHORT/3 天/TIME/3 花朵/n/2 开/v/4"),
        (["天花朵开/LATE", "春天/EARLY"], "春天/EARLY/3 花朵/n/2 开/v/4"),
        (["朵 开/OLD", "朵开/NEW", "", "开花朵"], "春天/TIME/3 花/n/2 朵开/NEW/4"),
    ],
)
def test_phrases_override_the_model(models, phrases, expected):
    lac = LAC(models, "rank")
    for phrase in phrases:
        lac.add_word(phrase)
    entries = zip(*lac.run("春天花朵开"), strict=True)
    assert " ".join("/".join(map(str, entry)) for entry in entries) == expected


def test_a_word_may_hold_slashes_and_spaces(models):
    lac = LAC(models)
    lac.add_word("km/h/ //w")
    lac.add_word("New York/LOC,er", sep=",")
    assert lac.run("km/h/New Yorker") == [["km/h", "/", "New York", "er"], ["n", "w", "LOC", "n"]]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n \t\n\n"),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.rstrip("\n"),
        lambda text: "  " + text.replace("\n", "\n  "),
        lambda text: "\t" + text.replace("\n", "\n\t"),
    ],
    ids=["bom", "crlf", "blank lines", "trailing spaces", "no last newline", "spaces", "tabs"],
)
def test_dictionaries_read_the_same_however_they_were_saved(models, resave):
    write_lines(models / "phrases.dic", ["花/A\t朵/B", "长江大桥/LOC"])
    for path in models.rglob("*.dic"):
        path.write_bytes(resave(path.read_text("utf-8")).encode())
    lac = LAC(models)
    lac.load_customization(models / "phrases.dic")
    words = ["春天", "花", "朵", "開\u3000", "长江大桥"]
    assert lac.run("".join(words)) == [words, ["TIME", "A", "B", "", "LOC"]]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("春天", "gbk"), ("春天", "big5"), ("春天", "utf-16"), ("scull/nz", "utf-16-le")],
)
def test_another_encoding_is_named(models, text, encoding):
    (models / "phrases.txt").write_text(text, encoding)
    with pytest.raises(ValueError, match=r"phrases.txt is in another encoding; save it as UTF-8"):
        LAC(models).load_customization(models / "phrases.txt")


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("word.dic", ["0\tOOV", "", "1 花"], "word.dic, line 3: cannot read '1 花'"),
        ("word.dic", ["OOV\t0"], "word.dic, line 1"),
        ("word.dic", ["0\t花"], "word.dic has no entry OOV"),
        ("small_seg.dic", [], "small_seg.dic is empty"),
        ("small_seg.dic", ["春天 0"], "small_seg.dic must add up"),
        ("tag.dic", ["0\tn-B"], "tag.dic does not name the model's tag 4"),
    ],
)
def test_a_faulty_dictionary_is_named(models, name, lines, message):
    write_lines(models / "lac_model/conf" / name, lines)
    with pytest.raises(ValueError, match=message):
        LAC(models).run("开")


def test_model_path_may_be_one_models_folder(models, monkeypatch):
    assert LAC(str(models / "seg_model"), "seg").run("春天的") == ["春天", "的"]
    monkeypatch.chdir(models / "rank_model")
    assert LAC(".", "rank").run("开") == [["开"], ["v"], [4]]
    shutil.rmtree(models / "lac_model")
    with pytest.raises(FileNotFoundError, match="no LAC model in .*lac_model"):
        LAC(".", "rank")


def test_wrong_arguments_are_named(models):
    with pytest.raises(ValueError, match="mode must be .* not 'pos'"):
        LAC(models, "pos")
    with pytest.raises(scull.MissingFileError, match="absent"):
        LAC(models).load_customization(models / "absent")
    with pytest.raises(TypeError, match="not bytes"):
        LAC(models).run(b"")
    with pytest.raises(TypeError, match=r"texts\[1\] must be a str, not NoneType"):
        LAC(models).run(["花", None])
