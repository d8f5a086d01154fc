"""What a caller asks for, whichever way they call."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Self

from udserve.errors import InputError

INPUTS = ("text", "conllu", "horizontal", "vertical")
LONGEST_FOUND_SENTENCE = 500
LONGEST_GIVEN_SENTENCE = 1_000


class TokenizerOptions(NamedTuple):
    presegmented: bool = False  # each line is one sentence
    line_breaks: bool = False  # a line break ends a sentence, and a line may hold several
    normalized_spaces: bool = False  # MISC says only whether there is a space
    ranges: bool = False  # MISC has TokenRange

    @classmethod
    def parse(cls, options: str) -> Self:
        """UDPipe's syntax: `name` or `name=value`, separated by `;`. Only presence counts."""
        given = dict(option.partition("=")[::2] for option in options.split(";"))
        if "joint_with_parsing" in given:
            raise InputError("the tokenizer option joint_with_parsing is not supported")
        if any(value.startswith("file:") for value in given.values()):
            raise InputError("options of the form name=file:PATH are not supported")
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
    check_only: bool = False  # read the input for its errors, and write nothing
    longest_found_sentence: int = LONGEST_FOUND_SENTENCE
    longest_given_sentence: int = LONGEST_GIVEN_SENTENCE


def known(role: str, name: str, choices: Collection[str]) -> str:
    if name not in choices:
        raise InputError(f"unknown {role} {name[:40]!r}; use one of {', '.join(choices)}")
    return name
