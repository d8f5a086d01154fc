"""The pretrained transformer that a large model's adapters fit."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from udserve.building.graph import Array, Weights
from udserve.errors import InputError

_FILES = "config.json", "model.safetensors", "tokenizer.json"
_KEPT = re.compile(r"(?:\w+\.)?((?:embeddings|encoder)\..*)\.(weight|bias|gamma|beta)")
_ADAPTED = ".query", ".key", ".value", ".dense"
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}


class Base(NamedTuple):
    config: dict[str, Any]
    weights: Weights  # named as in the adapted encoder
    tokenizer: Tokenizer

    @classmethod
    def fetch(cls, name: str, revision: str | None, pin: str | None) -> Self:
        """From Hugging Face, or from the folder of that name."""
        from huggingface_hub import hf_hub_download

        try:
            config, tensors, pieces = (
                Path(name, file)
                if Path(name).is_dir()
                else Path(hf_hub_download(name, file, revision=revision))
                for file in _FILES
            )
            settings, arrays = msgspec.json.decode(config.read_bytes()), load_file(tensors)
            tokenizer = Tokenizer.from_file(str(pieces))
        except Exception as error:  # a cut download or a damaged file can raise nearly anything
            raise InputError(f"cannot load the pretrained model {name}: {error}") from None
        weights = Weights()
        for match in filter(None, map(_KEPT.fullmatch, arrays)):
            layer = match[1] + ".base" * match[1].endswith(_ADAPTED)
            own = arrays[match[0]].astype(np.float32, copy=False)
            weights[f"model.{layer}.{_OLD_NAMES.get(match[2], match[2])}"] = own
        check_pin(name, pin, base_checksum(weights.values(), tokenizer.get_vocab()))
        return cls(settings, weights, tokenizer)


def base_checksum(tensors: Iterable[Array], vocabulary: Mapping[str, int]) -> str:
    """Of the float32 tensors and the vocabulary, so the files' format and names do not count."""
    digests = sorted(hashlib.sha256(tensor.data).digest() for tensor in tensors)
    return hashlib.sha256(
        b"".join(digests) + ascii(sorted(vocabulary.items())).encode()
    ).hexdigest()


def check_pin(name: str, pin: str | None, found: str) -> None:
    if pin not in (None, found):
        raise InputError(
            f"{name} is not the transformer that this model was trained on: "
            f"its checksum is {found}, not {pin}"
        )
