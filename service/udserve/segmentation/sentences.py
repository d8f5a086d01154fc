"""From breaks to sentences, with their spacing and offsets."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from udserve.arrays import Ints
from udserve.formats.pieces import Piece
from udserve.options import TokenizerOptions
from udserve.segmentation.breaks import Breaks
from udserve.sentence import UNKNOWN, Multiword, Sentence
from udserve.text.characters import code_points
from udserve.text.normalization import nfc
from udserve.text.whitespace import escape, joined, space_after

_USUAL_GAPS = np.array([space_after(""), space_after(" ")], object)


def build_sentences(
    piece: Piece,
    text: str,
    breaks: Breaks,
    spans: tuple[Ints, Ints],
    expand: Callable[[str], list[str]],
    options: TokenizerOptions,
) -> list[Sentence]:
    """`breaks` index the normalised `text`; `spans` are the same words in the piece's own text."""
    if not len(breaks.starts):
        return []
    starts, ends = breaks.starts.tolist(), breaks.ends.tolist()
    forms = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    misc = _spacing(piece, forms, *spans, options.normalized_spaces)
    sent = spans[0] + piece.offset, spans[1] + piece.offset
    if piece.anchors:
        sent = piece.anchors.in_source(*sent)
    sent_starts, sent_ends = sent[0].tolist(), sent[1].tolist()
    irregular: list[int] = (~breaks.ends_token | breaks.expands).nonzero()[0].tolist()
    expands = breaks.expands[irregular].tolist()
    lasts = breaks.ends_sentence.nonzero()[0]

    sentences = []
    first, done, opens_paragraph = 0, 0, piece.opens_paragraph
    for end, ends_paragraph in zip(
        (lasts + 1).tolist(), breaks.ends_paragraph[lasts].tolist(), strict=True
    ):
        columns = forms[first:end], misc[first:end], sent_starts[first:end], sent_ends[first:end]
        multiwords = []
        if done < len(irregular) and irregular[done] < end:
            own = range(done, done := bisect_left(irregular, end, done))
            expanding = {irregular[at] - first: expands[at] for at in own}
            multiwords = _group_words(*columns, expanding, expand)
        sentence = Sentence.of_forms(columns[0])
        sentence.misc, sentence.starts, sentence.ends = columns[1:]
        sentence.multiwords, sentence.opens_paragraph = multiwords, opens_paragraph
        sentence.text = _single_spaced(text[starts[first] : ends[end - 1]])
        if options.ranges:
            _add_ranges(sentence)
        sentences.append(sentence)
        first, opens_paragraph = end, ends_paragraph
    return sentences


def _single_spaced(text: str) -> str:
    # All other whitespace counts as unprintable.
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def _spacing(
    piece: Piece, forms: list[str], starts: Ints, ends: Ints, normalized: bool
) -> list[str]:
    """MISC for each word. Whitespace inside a form is collapsed in place."""
    source = piece.text
    following = np.append(starts[1:], len(source))
    widths = following - ends
    misc: list[str] = _USUAL_GAPS[np.minimum(widths, 1)].tolist()
    if not normalized:
        unusual = (widths > (code_points(source + " ")[ends] == ord(" "))).nonzero()[0]
        for word, end, start in np.stack([unusual, ends[unusual], following[unusual]], 1).tolist():
            misc[word] = space_after(source[end:start])
    if not widths[-1] and piece.precedes_document:
        misc[-1] = UNKNOWN  # the validator rejects SpaceAfter=No before a new document
    if len("".join(forms).split(maxsplit=1)) > 1:
        for word, form in enumerate(forms):
            if len(parts := form.split()) > 1:
                forms[word] = " ".join(parts)
                spelt = nfc(source[starts[word] : ends[word]])
                if spelt != forms[word] and not normalized:
                    misc[word] = joined("SpacesInToken=" + escape(spelt), misc[word])
    if starts[0] and not normalized:
        misc[0] = joined("SpacesBefore=" + escape(source[: starts[0]]), misc[0])
    return misc


def _group_words(
    forms: list[str],
    misc: list[str],
    starts: list[int | None],
    ends: list[int | None],
    expanding: dict[int, bool],
    expand: Callable[[str], list[str]],
) -> list[Multiword]:
    """Move each multi-word token's spacing and offsets to its range line, and expand it if need be.

    `expanding` has the words that are to be expanded (True) or that run on into the next (False).
    """
    multiwords = []
    added = done = 0
    for word, expands in expanding.items():
        if word < done:
            continue
        done = word + 1
        while expanding.get(done - 1) is False:
            done += 1
        span = slice(word + added, done + added)
        form = "".join(forms[span])
        words = list(map(nfc, expand(form))) if expands else forms[span]
        if len(words) == 1:
            continue
        spacing = misc[span.stop - 1]
        if not expands and (before := misc[span.start].rpartition("|")[0]):
            spacing = joined(before, spacing)
        token = Multiword(span.start + 1, span.start + len(words), form, spacing)
        multiwords.append(token._replace(start=starts[span.start], end=ends[span.stop - 1]))
        misc[span] = [UNKNOWN] * len(words)
        if expands:
            forms[span] = words
            starts[span] = ends[span] = [None] * len(words)
            added += len(words) - 1
    return multiwords


def _add_ranges(sentence: Sentence) -> None:
    multiwords = {token.first: token for token in sentence.multiwords}
    for _, start, end, (word, *_) in sentence.token_rows():
        span = f"TokenRange={start}:{end}"
        if token := multiwords.get(word):
            multiwords[word] = token._replace(misc=joined(token.misc, span))
        else:
            sentence.misc[word - 1] = joined(sentence.misc[word - 1], span)
    sentence.multiwords = list(multiwords.values())
