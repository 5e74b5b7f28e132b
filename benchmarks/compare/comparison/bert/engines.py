"""How each engine turns a batch of id sequences into their normalised mean states."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

Batch = Sequence[np.ndarray]
Encoder = Callable[[Batch], np.ndarray]


def mask_of(batch: Batch) -> np.ndarray:
    lengths = np.array([len(ids) for ids in batch])
    return np.arange(lengths.max()) < lengths[:, None]


def padded(batch: Batch) -> dict[str, np.ndarray]:
    mask = mask_of(batch)
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(batch)
    types = np.zeros_like(ids)
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": types}


def pooled(states: np.ndarray, batch: Batch) -> np.ndarray:
    sums = np.stack([rows[: len(ids)].sum(0) for rows, ids in zip(states, batch, strict=True)])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def load_scull(folder: Path, form: str, threads: int) -> Encoder:
    from embed import Embedder

    encode: Encoder = Embedder(folder / "source", form == "int8", threads=threads).embed_ids
    return encode


def load_onnxruntime(folder: Path, form: str, threads: int) -> Encoder:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        str(folder / f"{form}.onnx"), options, ["CPUExecutionProvider"]
    )
    return lambda batch: pooled(session.run(None, padded(batch))[0], batch)


def load_ctranslate2(folder: Path, form: str, threads: int) -> Encoder:
    import ctranslate2

    encoder = ctranslate2.Encoder(
        str(folder / "ctranslate2"), compute_type=form, intra_threads=threads
    )

    def encode(batch: Batch) -> np.ndarray:
        states = encoder.forward_batch([ids.tolist() for ids in batch]).last_hidden_state
        return pooled(np.asarray(states), batch)

    return encode


def load_torch(folder: Path, form: str, threads: int) -> Encoder:
    import torch
    import transformers

    torch.set_num_threads(threads)
    model = transformers.BertModel.from_pretrained(
        folder / "source", add_pooling_layer=False, attn_implementation=form
    )

    def encode(batch: Batch) -> np.ndarray:
        with torch.inference_mode():
            inputs = {name: torch.from_numpy(array) for name, array in padded(batch).items()}
            return pooled(model(**inputs).last_hidden_state.numpy(), batch)

    return encode


LOADERS = {
    "scull": load_scull,
    "onnxruntime": load_onnxruntime,
    "ctranslate2": load_ctranslate2,
    "torch": load_torch,
}
