"""A frozen sentence encoder on ONNX Runtime, from the Hugging Face Hub or a folder."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from backend.analysis.statistics import Array
from extraction.errors import AtlasError, UsageError

ENCODER_VARIABLE = "EVALATLAS_ENCODER"
# all-MiniLM-L6-v2, for English, under the Apache 2.0 licence. It is a download of 90 MB.
_USUAL_ENCODER = "Xenova/all-MiniLM-L6-v2"
_PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub")
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
# A longer text is read in windows of so many tokens, between its two special ones.
_WINDOW = 126
_TOKENS_A_BATCH = 2048


class Encoded(NamedTuple):
    """A text's token ids, a unit vector for each, and the unit mean vector of the ``text``."""

    ids: Array
    tokens: Array
    text: Array


def default_encoder() -> str:
    return os.environ.get(ENCODER_VARIABLE) or _USUAL_ENCODER


def is_installed() -> bool:
    return all(map(find_spec, _PACKAGES))


class Encoder:
    """Encodes texts. ``sha256`` is that of the model's file, and ``name`` finds it again."""

    def __init__(self, name: str) -> None:
        if not is_installed():
            raise AtlasError(
                'the encoder needs the train extra: run pip install ".[train]" in a checkout'
            )
        # ONNX Runtime reports to Microsoft unless this is set before it starts.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser can raise)
        is_folder = os.path.isdir(folder)  # noqa: PTH112 (Path.is_dir raises on a long name)
        model, vocabulary = _in_folder(folder) if is_folder else _from_hub(name)
        self.name = str(folder.resolve()) if is_folder else name
        try:
            self._tokenizer = Tokenizer.from_file(str(vocabulary)).compile()
            self._session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
            self.width = self.encode(["a"])["a"].tokens.shape[1]
        except Exception as error:  # ONNX Runtime's errors share no other base class.
            raise UsageError(f"{name} is not a text encoder that can be run: {error}") from error
        with model.open("rb") as file:
            self.sha256 = hashlib.file_digest(file, "sha256").hexdigest()

    def token_ids(self, text: str) -> list[int]:
        """The ids of the text's tokens, with a special one at each end."""
        return list(self._tokenizer.encode(text, padding=None, truncation=None).ids)

    def encode(self, texts: Iterable[str]) -> dict[str, Encoded]:
        ids = {text: self.token_ids(text) for text in texts}
        windows = {text: list(_windows(own)) for text, own in ids.items()}
        states = self._states({window for own in windows.values() for window in own})
        found = {}
        for text, own in windows.items():
            tokens = np.concatenate([states[window][1:-1] for window in own])
            mean = np.concatenate([states[window] for window in own]).mean(axis=0)
            found[text] = Encoded(np.array(ids[text][1:-1], int), _unit(tokens), _unit(mean))
        return found

    def _states(self, windows: set[tuple[int, ...]]) -> dict[tuple[int, ...], Array]:
        """A batch holds windows of one length, so that nothing is padded."""
        by_length: dict[int, list[tuple[int, ...]]] = {}
        for window in sorted(windows):
            by_length.setdefault(len(window), []).append(window)
        states: dict[tuple[int, ...], Array] = {}
        for length, alike in by_length.items():
            for start in range(0, len(alike), size := _TOKENS_A_BATCH // length):
                ids = np.array(batch := alike[start : start + size], np.int64)
                known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
                inputs = {i.name: known.get(i.name, ids * 0) for i in self._session.get_inputs()}
                states |= zip(batch, self._session.run(None, inputs)[0], strict=True)
        return states


def _windows(ids: list[int]) -> Iterator[tuple[int, ...]]:
    first, *body, last = ids
    for start in range(0, max(len(body), 1), _WINDOW):
        yield first, *body[start : start + _WINDOW], last


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _in_folder(folder: Path) -> tuple[Path, Path]:
    models = [folder / name for name in _MODEL_FILES if (folder / name).is_file()]
    if not (models and (folder / _TOKENIZER_FILE).is_file()):
        raise UsageError(f"{folder} needs {_TOKENIZER_FILE}, and {' or '.join(_MODEL_FILES)}")
    return models[0], folder / _TOKENIZER_FILE


def _from_hub(name: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, _MODEL_FILES[0])), Path(
            hf_hub_download(name, _TOKENIZER_FILE)
        )
    except (OSError, ValueError) as error:
        raise AtlasError(
            f"the encoder {name} is no folder, and its {_MODEL_FILES[0]} could not be fetched from"
            f" the Hugging Face Hub ({str(error).strip().splitlines()[0]}). Name one with --encoder"
        ) from error
