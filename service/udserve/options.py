"""What a caller asks for, whichever way they call."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Self

from udserve.errors import InputError

INPUTS = ("text", "conllu", "conllu=v1", "horizontal", "vertical")
LONGEST_FOUND_SENTENCE = 500
LONGEST_GIVEN_SENTENCE = 1_000


class TokenizerOptions(NamedTuple):
    presegmented: bool = False  # each line is one sentence
    line_breaks: bool = False  # a line break ends a sentence, and a line may hold several
    normalized_spaces: bool = False  # MISC says only whether there is a space
    ranges: bool = False  # MISC has TokenRange

    @classmethod
    def parse(cls, options: str) -> Self:
        given = _option_names(options)
        if "joint_with_parsing" in given:
            raise InputError("the tokenizer option joint_with_parsing is not supported")
        return cls(*(name in given for name in cls._fields))

    @property
    def by_line(self) -> bool:
        return self.presegmented or self.line_breaks


class Options(NamedTuple):
    model: Path
    output: str = "conllu"
    tokenizer: TokenizerOptions = TokenizerOptions()
    tag: bool = True
    parse: bool = True
    confidence: bool = False
    check_only: bool = False  # read the input for its errors, and write nothing
    longest_found_sentence: int = LONGEST_FOUND_SENTENCE
    longest_given_sentence: int = LONGEST_GIVEN_SENTENCE


def choose_format(role: str, request: str, choices: Collection[str]) -> str:
    """One of `choices` for `name` or `name=options`. As in UDPipe, unknown options are ignored."""
    name, _, options = request.partition("=")
    for candidate in (*(f"{name}={option}" for option in _option_names(options)), name):
        if candidate in choices:
            return candidate
    raise InputError(f"unknown {role} {name[:40]!r}; use one of {', '.join(choices)}")


def input_format(request: str) -> str:
    return choose_format("input", request, INPUTS)


def _option_names(options: str) -> list[str]:
    """UDPipe's syntax: `name` or `name=value`, separated by `;`. Only presence counts."""
    pairs = [option.partition("=")[::2] for option in options.split(";")]
    if any(value.startswith("file:") for _, value in pairs):
        raise InputError("options of the form name=file:PATH are not supported")
    return [name for name, _ in pairs]
