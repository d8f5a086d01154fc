"""Universal Dependencies parsing: `udserve.load("en_ewt")("Some text.")`."""

from udserve.document import Sentence, Token, Word
from udserve.errors import DeviceError, InputError, ModelError, UdserveError, UnknownModelError
from udserve.library import Parser, load

__all__ = [
    "DeviceError",
    "InputError",
    "ModelError",
    "Parser",
    "Sentence",
    "Token",
    "UdserveError",
    "UnknownModelError",
    "Word",
    "load",
]
