"""Reads a Whisper checkpoint in the layout that OpenAI publishes on Hugging Face."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_TYPES = {"F32": "<f4", "F16": "<f2"}


class CheckpointFiles(NamedTuple):
    folder: Path
    # The SHA-256 of the weights.
    digest: str


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        generation = json.loads((folder / "generation_config.json").read_bytes())
        self.mel_bands: int = config["num_mel_bins"]
        self.heads: int = config["encoder_attention_heads"]
        self.encoder_layers: int = config["encoder_layers"]
        self.decoder_layers: int = config["decoder_layers"]
        self.start_token: int = config["decoder_start_token_id"]
        # No setting names it, but it comes just before this one in every multilingual vocabulary.
        self.no_speech_token: int = generation["no_timestamps_token_id"] - 1
        self.language_tokens: dict[str, int] = {
            token.strip("<|>"): number for token, number in generation["lang_to_id"].items()
        }
        # A safetensors file is a length, that much JSON, and the tensors. Its library would copy them.
        mapped = np.memmap(folder / "model.safetensors", mode="r")
        start = 8 + int.from_bytes(mapped[:8].tobytes(), "little")
        if start >= len(mapped):
            raise ValueError("model.safetensors is cut short, or is not in that format")
        self._header = json.loads(mapped[8:start].tobytes())
        self._tensors = mapped[start:]

    def tensor(self, name: str) -> NDArray[np.float32]:
        entry = self._header[f"model.{name}"]
        start, end = entry["data_offsets"]
        if end > len(self._tensors):
            raise ValueError("model.safetensors is cut short")
        stored = self._tensors[start:end].view(_TYPES[entry["dtype"]])
        return np.require(stored.reshape(entry["shape"]), np.float32, ["ALIGNED", "ENSUREARRAY"])
