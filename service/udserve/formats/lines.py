"""Line handling shared by the formats in which the caller marks the sentences."""

from collections.abc import Iterator


def split_lines(text: str) -> list[str]:
    """Only LF, CRLF and CR end a line; `str.splitlines` would also cut inside a column."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined with `cat` keep their byte order marks at the starts of lines.
    return text.removeprefix("\ufeff").replace("\n\ufeff", "\n").split("\n")


def blocks(text: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Each run of non-blank lines, with the number of its first line."""
    lines = split_lines(text)
    start = 0
    for end in [index for index, line in enumerate([*lines, ""]) if not line or line.isspace()]:
        if start < end:
            yield first_line + start, lines[start:end]
        start = end + 1
