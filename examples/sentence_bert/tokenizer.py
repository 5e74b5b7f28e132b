"""Sets up Hugging Face's tokenizer from a model's folder."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from scull.errors import FileError

from .folder import Settings, optional, read_json


def read_pieces(vocabulary: Path, most: int) -> list[str]:
    """A piece's id is its line's number, so a blank line counts unless it is at the end."""
    lines = vocabulary.read_text("utf-8-sig").rstrip(" \t\n").split("\n")
    if len(lines) > most:
        raise ValueError(f"vocab.txt has {len(lines)} lines, but vocab_size is {most}")
    return [line.strip(" \t") for line in lines]


def word_pieces(pieces: list[str], config: dict[str, Any]) -> dict[str, Any]:
    """What tokenizer.json would say, for a folder that has only the list of pieces."""
    ids = {piece: index for index, piece in enumerate(pieces)}
    if missing := {"[CLS]", "[SEP]"} - ids.keys():
        raise ValueError(f"vocab.txt lacks {' and '.join(sorted(missing))}")
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    specials = [name for name in ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]") if name in ids]
    ends = {"cls": ["[CLS]", ids["[CLS]"]], "sep": ["[SEP]", ids["[SEP]"]]}
    rules = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return {
        "version": "1.0",
        "added_tokens": [{"id": ids[s], "content": s, "special": True, **flags} for s in specials],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
            "strip_accents": config.get("strip_accents"),
            "lowercase": config.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", **ends},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": ids, **rules},
    }


def load_tokenizer(folder: Path, settings: Settings) -> Any:
    """It is set up through its JSON, which tokenizers reads alike before and after version 1."""
    tokenizers = optional("tokenizers")
    config = read_json(folder / "tokenizer_config.json", {})
    side = config.get("truncation_side", "right").title()
    longest = settings.max_length
    cut = {"max_length": longest, "direction": side, "strategy": "LongestFirst", "stride": 0}
    try:
        if not (given := read_json(folder / "tokenizer.json", {})):
            given = word_pieces(read_pieces(folder / "vocab.txt", settings.vocabulary_size), config)
        spec = given | {"padding": None, "truncation": cut}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(spec))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # it raises nothing narrower
        raise FileError(f"cannot read tokenizer.json or vocab.txt in {folder}: {error}") from None
