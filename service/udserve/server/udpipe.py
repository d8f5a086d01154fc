"""What is particular to UDPipe's REST protocol."""

from collections.abc import Collection, Mapping

import msgspec

from udserve.errors import InputError
from udserve.formats.fragments import Fragment, Writer
from udserve.options import INPUT_FORMATS, OUTPUT_FORMATS, Options, TokenizerOptions
from udserve.store.catalogue import Entry


def udpipe_options(parameters: Mapping[str, object]) -> Options:
    """There, only the presence of a switch or an option counts, and unknown ones are ignored."""
    given = {name: str(value) for name, value in parameters.items()}
    name, _, options = (given.get("input") or "conllu").partition("=")
    tokenizer = given.get("tokenizer", "none")
    if tokenizer == "none" and name in ("generic_tokenizer", "text"):
        tokenizer = options
    if "joint_with_parsing" in (wanted := _option_names(tokenizer)):
        raise InputError("the tokenizer option joint_with_parsing is not supported")
    input = _format(f"{name}={options}", INPUT_FORMATS) if tokenizer == "none" else "text"
    output = _format(given.get("output") or "conllu", OUTPUT_FORMATS)
    return Options.of(
        {"input": input, "output": output, "keep": given.get("keep", False)}
    )._replace(
        tokenizer=TokenizerOptions(*(name in wanted for name in TokenizerOptions._fields)),
        tagger=given.get("tagger", "none") != "none",
        parser=given.get("parser", "none") != "none",
        confidence=Options.of({"confidence": given.get("confidence", False)}).confidence,
    )


def _format(request: str, choices: Collection[str]) -> str:
    name, _, options = request.partition("=")
    variants = (f"{name}={option}" for option in _option_names(options))
    return next((variant for variant in variants if variant in choices), name)


def _option_names(options: str) -> list[str]:
    """`name` or `name=value`, separated by `;`."""
    pairs = [option.partition("=")[::2] for option in options.split(";")]
    if any(value.startswith("file:") for _, value in pairs):
        raise InputError("options of the form name=file:PATH are not supported")
    return [name for name, _ in pairs]


class Envelope:
    """Wraps another writer's output in UDPipe's JSON, down to its layout: clients rely on that."""

    def __init__(self, writer: Writer, entry: Entry, with_header: bool) -> None:
        self._writer = writer
        manifest = entry.manifest
        urls = [source.url for source in manifest.sources if source.url][:1] if manifest else []
        licence = (manifest and manifest.licence) or "not stated"
        header = (
            "# generator = udserve\n"
            f"# udpipe_model = {entry.name}\n"
            f"# udpipe_model_licence = {licence}\n"
        )
        self._opening = b'{\n "model": %b,\n "acknowledgements": %b,\n "result": "%b' % (
            msgspec.json.encode(entry.name),
            msgspec.json.encode(urls),
            _escaped(header.encode()) if with_header else b"",
        )

    def add(self, fragment: Fragment) -> bytes:
        return self._wrapped(self._writer.add(fragment))

    def finish(self) -> bytes:
        return self._wrapped(self._writer.finish()) + b'"\n}\n'

    def _wrapped(self, output: bytes) -> bytes:
        opening, self._opening = self._opening, b""
        return opening + _escaped(output)


def _escaped(output: bytes) -> bytes:
    return msgspec.json.encode(output.decode())[1:-1]
