"""examples/embed.py on a tiny BERT that is made here, and on a real one if that is asked for."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scull

safetensors = pytest.importorskip("safetensors.numpy")
pytest.importorskip("tokenizers")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
sys.path.append(str(EXAMPLES))
import embed  # noqa: E402
from sentence_bert.tokenizer import word_pieces  # noqa: E402

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefgh"]
WIDTH, HEADS, INNER, LAYERS, POSITIONS = 32, 4, 48, 2, 24
TEXTS = ["a b c", "", "H g zebra", "a b " * 40, "d"]
erf = np.vectorize(math.erf)
ACTIVATIONS = {
    "gelu": lambda x: x * (1 + erf(x / 2**0.5)) / 2,
    "gelu_new": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "relu": lambda x: np.maximum(x, 0),
}
POOLINGS = {
    "mean_tokens": lambda x: x.mean(0),
    "cls_token": lambda x: x[0],
    "max_tokens": lambda x: x.max(0),
    "mean_sqrt_len_tokens": lambda x: x.sum(0) / len(x) ** 0.5,
}


def random_weights():
    tables = {"word": len(WORDS), "position": POSITIONS, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings": (rows, WIDTH) for name, rows in tables.items()}
    shapes["embeddings.LayerNorm"] = (WIDTH,)
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = (WIDTH, WIDTH)
        shapes[f"{layer}.intermediate.dense"] = (INNER, WIDTH)
        shapes[f"{layer}.output.dense"] = (WIDTH, INNER)
        shapes[f"{layer}.attention.output.LayerNorm"] = (WIDTH,)
        shapes[f"{layer}.output.LayerNorm"] = (WIDTH,)
    random = np.random.default_rng(0)
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal("LayerNorm" in name, 0.2, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.2, shape[0])
    return {name: value.astype(np.float32) for name, value in weights.items()}


WEIGHTS = random_weights()


def reference(text, max_length=POSITIONS, activation="gelu", epsilon=1e-12):
    """The last layer's rows, in float64."""
    ids = [WORDS.index(word) if word in WORDS else 1 for word in text.lower().split()]
    ids = [2, *ids[: max_length - 2], 3]

    def dense(x, name):
        return x @ WEIGHTS[f"{name}.weight"].T + WEIGHTS[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon)
        return x * WEIGHTS[f"{name}.LayerNorm.weight"] + WEIGHTS[f"{name}.LayerNorm.bias"]

    def table(name):
        return WEIGHTS[f"embeddings.{name}_embeddings.weight"].astype(np.float64)

    x = table("word")[ids] + table("position")[: len(ids)] + table("token_type")[0]
    x = norm(x, "embeddings")
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{part}").reshape(len(x), HEADS, -1)
            for part in ("query", "key", "value")
        )
        scores = np.exp(np.einsum("qhd,khd->hqk", q, k) / (WIDTH / HEADS) ** 0.5)
        mixed = np.einsum("hqk,khd->qhd", scores / scores.sum(2, keepdims=True), v)
        mixed = dense(mixed.reshape(x.shape), f"{layer}.attention.output.dense")
        x = norm(x + mixed, f"{layer}.attention.output")
        wide = ACTIVATIONS[activation](dense(x, f"{layer}.intermediate.dense"))
        x = norm(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return x


def write(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(content))


def configure(folder, **changes):
    sizes = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS}
    config = {"model_type": "bert", "max_position_embeddings": POSITIONS, **sizes}
    write(folder, "config.json", config | changes)


def add_modules(folder, modes, *last):
    kinds = ["Transformer", "Pooling", *last]
    modules = [{"path": kind, "type": f"sentence_transformers.models.{kind}"} for kind in kinds]
    write(folder, "modules.json", modules)
    flags = {f"pooling_mode_{mode}": mode in modes for mode in [*POOLINGS, *modes]}
    write(folder, "Pooling/config.json", flags)


def cosines(a, b):
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


@pytest.fixture
def folder(tmp_path):
    configure(tmp_path)
    safetensors.save_file(WEIGHTS, tmp_path / "model.safetensors")
    (tmp_path / "vocab.txt").write_text("\n".join(WORDS))
    return tmp_path


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_plain_bert_is_pooled_by_the_mean(folder, activation):
    configure(folder, hidden_act=activation, layer_norm_eps=0.01)
    want = [reference(text, activation=activation, epsilon=0.01).mean(0) for text in TEXTS]
    np.testing.assert_allclose(embed.Embedder(folder).embed(TEXTS), want, atol=1e-5)


@pytest.mark.parametrize("mode", POOLINGS)
def test_honours_pooling_normalisation_and_length(folder, mode):
    add_modules(folder, [mode], "Normalize")
    write(folder, "sentence_bert_config.json", {"max_seq_length": 9})
    want = np.array([POOLINGS[mode](reference(text, 9)) for text in TEXTS])
    want /= np.linalg.norm(want, axis=1, keepdims=True)
    np.testing.assert_allclose(embed.Embedder(folder).embed(TEXTS), want, atol=1e-5)


def test_takes_old_names_and_a_tokenizer_that_pads(folder):
    want = embed.Embedder(folder).embed(TEXTS)
    old = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value
        for name, value in WEIGHTS.items()
    }
    safetensors.save_file(old, folder / "model.safetensors")
    padding = {"strategy": {"Fixed": 20}, "direction": "Right", "pad_to_multiple_of": None}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
    spec = word_pieces(WORDS, {}) | {"padding": padding}
    write(folder, "tokenizer.json", spec)
    (folder / "vocab.txt").unlink()
    np.testing.assert_array_equal(embed.Embedder(folder).embed(TEXTS), want)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \t\n") + "\n\n",
        lambda text: text.replace("\n", "\n  "),
    ],
    ids=["bom", "crlf", "trailing blanks", "indented"],
)
def test_files_read_the_same_however_they_were_saved(folder, resave):
    configure(folder, vocab_size=len(WORDS))
    texts = [*TEXTS, "[PAD] a"]
    want = embed.Embedder(folder).embed(texts)
    config = json.dumps(json.loads((folder / "config.json").read_text()), indent=1)
    for name, text in [("config.json", config), ("vocab.txt", "\n".join(WORDS))]:
        (folder / name).write_bytes(resave(text).encode())
    np.testing.assert_array_equal(embed.Embedder(folder).embed(texts), want)


def test_a_vector_does_not_depend_on_its_batch(folder, monkeypatch):
    embedder = embed.Embedder(folder)
    assert embedder.embed([]).shape == (0, WIDTH)
    together = embedder.embed(TEXTS)
    monkeypatch.setattr(embed, "TOKENS_PER_RUN", 7)
    np.testing.assert_array_equal(embedder.embed(TEXTS), together)
    with pytest.raises(TypeError, match="list of strings"):
        embedder.embed("a b")


def test_int8_stays_close(folder):
    exact, rounded = (embed.Embedder(folder, int8).embed(TEXTS) for int8 in (False, True))
    assert not np.array_equal(exact, rounded)
    assert cosines(exact, rounded).min() > 0.99


@pytest.mark.parametrize("flags", [[], ["--int8"]])
def test_the_saved_model_runs_in_the_command(folder, flags):
    files = ["--save=saved", "--save_inputs=in.npz", "--output=want.npy"]
    for command in (
        [EXAMPLES / "embed.py", "--model=.", *files, *flags, *TEXTS],
        ["-m", "scull", "run", "saved", "--inputs=in.npz", "--outputs=out.npz"],
    ):
        package = {"PYTHONPATH": str(Path(scull.__file__).absolute().parents[1])}
        subprocess.run([sys.executable, *command], cwd=folder, env=os.environ | package, check=True)
    got = np.load(folder / "out.npz")["embeddings"]
    np.testing.assert_array_equal(got, np.load(folder / "want.npy"))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: configure(folder, model_type="mpnet"), "model_type is 'mpnet'"),
        (lambda folder: configure(folder, hidden_act="silu"), "hidden_act is 'silu'"),
        (lambda folder: configure(folder, is_decoder=True), "is_decoder"),
        (lambda folder: configure(folder, position_embedding_type="rotary"), "'rotary'"),
        (lambda folder: configure(folder, num_hidden_layers=3), "lacks encoder.layer.2"),
        (lambda folder: configure(folder, num_attention_heads=5), "heads"),
        (lambda folder: add_modules(folder, ["mean_tokens"], "Dense"), "'Dense'"),
        (lambda folder: add_modules(folder, ["lasttoken"]), "pooling is 'lasttoken'"),
        (lambda folder: add_modules(folder, ["cls_token", "max_tokens"]), "the pooling is"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json"),
        (lambda folder: write(folder, "config.json", []), "config.json should hold a dict"),
        (lambda folder: configure(folder, num_hidden_layers="2"), "layers must be a whole number"),
        (lambda folder: (folder / "vocab.txt").write_text(""), r"lacks \[CLS\] and"),
        (lambda folder: configure(folder, vocab_size=12), "vocab.txt has 13 lines"),
        (lambda folder: (folder / "model.safetensors").write_text("?"), "model.safetensors"),
        (lambda folder: (folder / "vocab.txt").unlink(), "vocab.txt"),
    ],
)
def test_refuses_what_it_cannot_run(folder, spoil, words):
    spoil(folder)
    with pytest.raises(scull.errors.Error, match=words):
        embed.Embedder(folder)


@pytest.mark.parametrize("module", ["huggingface_hub", "safetensors.numpy", "tokenizers"])
def test_names_a_missing_package(folder, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(scull.errors.Error, match=f"pip install {module.partition('.')[0]}"):
        embed.Embedder("some/name" if module == "huggingface_hub" else folder)


@pytest.mark.skipif("SCULL_TEST_BERT" not in os.environ, reason="SCULL_TEST_BERT names no model")
def test_a_real_model_matches_pytorch():
    import torch
    import transformers

    folder = embed.locate(os.environ["SCULL_TEST_BERT"])
    texts = [
        "A man is eating.",
        "",
        "Où est la gare ? 车站在哪里",
        "Rain fell on the harbour. " * 200,
    ]
    embedder = embed.Embedder(folder)
    assert embedder.settings.pooling == "average"
    batch = transformers.AutoTokenizer.from_pretrained(folder)(
        texts, padding=True, truncation=True, max_length=embedder.settings.max_length
    ).convert_to_tensors("pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(folder)(**batch).last_hidden_state
    mask = batch["attention_mask"][..., None]
    want = (states * mask).sum(1) / mask.sum(1)
    want = (torch.nn.functional.normalize(want) if embedder.settings.normalize else want).numpy()
    np.testing.assert_allclose(embedder.embed(texts), want, rtol=0, atol=1e-4)
    assert cosines(embed.Embedder(folder, int8=True).embed(texts), want).min() >= 0.99
