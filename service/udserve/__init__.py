"""Universal Dependencies parsing: `udserve.load("en_ewt")("Some text.")`."""

import importlib
import os
from types import ModuleType

from udserve.batches import BatchParser
from udserve.errors import DeviceError, InputError, ModelError, UdserveError, UnknownModelError
from udserve.library import ParsedDocument, Parser, load
from udserve.sentence import Sentence, Token, Word

__all__ = [
    "BatchParser",
    "DeviceError",
    "InputError",
    "ModelError",
    "ParsedDocument",
    "Parser",
    "Sentence",
    "Token",
    "UdserveError",
    "UnknownModelError",
    "Word",
    "load",
]

# ONNX Runtime reads this as it is imported, and would otherwise report to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> ModuleType:
    """`udserve.spacy` needs no import of its own, and costs nothing until it is used."""
    if name == "spacy":
        return importlib.import_module("udserve.spacy")
    raise AttributeError(f"module 'udserve' has no attribute {name!r}")
