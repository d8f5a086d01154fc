"""What a caller asks for, whichever way they call. What cannot be done is refused by name."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal, NamedTuple, Self, TypedDict, get_args

from udserve.errors import InputError

InputFormat = Literal["text", "html", "xml", "conllu", "conllu=v1", "horizontal", "vertical"]
OutputFormat = Literal[
    "conllu",
    "conllu=v1",
    "json",
    "jsonl",
    "tsv",
    "vrt",
    "parquet",
    "horizontal",
    "horizontal=paragraphs",
    "vertical",
    "vertical=paragraphs",
    "plaintext",
    "plaintext=normalized_spaces",
    "matxin",
    "epe",
]
INPUT_FORMATS: tuple[InputFormat, ...] = get_args(InputFormat)
OUTPUT_FORMATS: tuple[OutputFormat, ...] = get_args(OutputFormat)
RAW_FORMATS = "text", "html", "xml"  # these bring no words
LONGEST_FOUND_SENTENCE = 500
LONGEST_GIVEN_SENTENCE = 1_000
LONGEST_VALUE = 1_024  # characters of an option, a model's name or a document's id

_ON, _OFF = ("", "true", "1", "on", "yes"), ("none", "false", "0", "off", "no")
_WITH_CONFIDENCE = ("conllu", "conllu=v1", "json", "jsonl")


class TokenizerOptions(NamedTuple):
    presegmented: bool = False  # each line is one sentence
    line_breaks: bool = False  # a line break ends a sentence, and a line may hold several
    normalized_spaces: bool = False  # MISC says only whether there is a space
    ranges: bool = False  # MISC has TokenRange

    @classmethod
    def parse(cls, options: str) -> Self:
        """`name` or `name=switch`, separated by `;`."""
        pairs = [option.strip().partition("=")[::2] for option in options.split(";") if option]
        given = {_choice("tokenizer option", name, cls._fields): value for name, value in pairs}
        return cls(**{name: _switch(name, value) for name, value in given.items()})

    @property
    def by_line(self) -> bool:
        return self.presegmented or self.line_breaks


class Keywords(TypedDict, total=False):
    """The options as Python spells them. Elsewhere each is a string."""

    input: InputFormat
    output: OutputFormat
    tokenizer: str
    tagger: bool
    parser: bool
    confidence: bool
    keep: bool
    dictionary: Mapping[str, Any] | str | PathLike[str]  # its tables, or a TOML file


MEANINGS = {
    "input": f"The format of the text: {', '.join(INPUT_FORMATS)}.",
    "output": f"The format of the result: {', '.join(OUTPUT_FORMATS)}.",
    "tokenizer": f"Any of {', '.join(TokenizerOptions._fields)}, joined by ';'.",
    "tagger": "Fill in lemmas, tags and features.",
    "parser": "Fill in heads and relations.",
    "confidence": "Add the probability of each tag and head.",
    "keep": "Keep the annotation of CoNLL-U input, and fill in only each `_`.",
}
SWITCHES = ("tagger", "parser", "confidence", "keep")


class Options(NamedTuple):
    input: InputFormat = "text"
    output: OutputFormat = "conllu"
    tokenizer: TokenizerOptions = TokenizerOptions()
    tagger: bool = True
    parser: bool = True
    confidence: bool = False
    keep: bool = False
    dictionary: bytes = b""  # a `Dictionary` as JSON, which is quick to compare and to send
    skips_faults: bool = False  # a bad record does not end the input
    tokenizes: bool = True  # if not, the input has to bring its words
    needs_trees: bool = False  # the input has to bring them, or the output would lose words
    longest_found_sentence: int = LONGEST_FOUND_SENTENCE
    longest_given_sentence: int = LONGEST_GIVEN_SENTENCE

    @classmethod
    def of(cls, given: Mapping[str, object]) -> Self:
        """From the values of any of `MEANINGS`, as a caller spelt them."""
        for name in given:
            _choice("option", name, tuple(MEANINGS))
        output = _choice("output", _format(given, "output") or "conllu", OUTPUT_FORMATS)
        tagger, parser, confidence, keep = (
            _switch(name, given.get(name, cls._field_defaults[name])) for name in SWITCHES
        )
        usual = "conllu" if keep else "text"
        input = _choice("input", _format(given, "input") or usual, INPUT_FORMATS)
        spelt = string("tokenizer", given.get("tokenizer", ""))
        tokenizer = TokenizerOptions.parse("" if spelt.lower() in (*_ON, *_OFF) else spelt)
        tokenizes = spelt.lower() not in _OFF
        needs_trees = output == "matxin" and not parser

        if keep and not input.startswith("conllu"):
            raise InputError(f"keep needs input conllu; input {input} has no annotation")
        if input not in RAW_FORMATS and tokenizer.ranges:
            raise InputError(f"the tokenizer option ranges needs raw text, not input {input}")
        if confidence and output not in _WITH_CONFIDENCE:
            raise InputError(f"output {output} has no room for confidence; use conllu or json")
        if needs_trees and not input.startswith("conllu"):
            raise InputError("output matxin lists words by their heads, so it needs the parser")
        switches = tagger, parser, confidence, keep
        return cls(
            input, output, tokenizer, *switches, tokenizes=tokenizes, needs_trees=needs_trees
        )

    def as_text(self) -> Self:
        """For an output that is a stream of text."""
        if self.output == "parquet":
            raise InputError("only `udserve parse --out-dir` writes parquet; use output tsv")
        return self


def string(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {type(value).__name__}")
    if len(value) > LONGEST_VALUE:
        raise too_long(name)
    return value


def too_long(name: str) -> InputError:
    return InputError(f"{name} is over {LONGEST_VALUE:,} characters long")


def _format(given: Mapping[str, object], role: str) -> str:
    name = string(role, given.get(role, ""))
    return "conllu" if name == "conllu=v2" else name


def _choice[Name: str](role: str, name: str, choices: tuple[Name, ...]) -> Name:
    if name not in choices:
        raise InputError(f"unknown {role} {name[:40]!r}; use one of {', '.join(choices)}")
    return choices[choices.index(name)]


def _switch(name: str, value: object) -> bool:
    if value is None or (spelt := str(value).lower()) not in (*_ON, *_OFF):
        raise InputError(f"{name} must be true or false, not {str(value)[:40]!r}")
    return spelt in _ON
