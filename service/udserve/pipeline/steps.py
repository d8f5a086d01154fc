"""Read, segment, analyse, write: the one path behind HTTP, the command line and Python."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from udserve.analysis.kept import check_given_heads
from udserve.errors import InputError, UdserveError
from udserve.formats import conllu, word_lists
from udserve.formats.documents import Document
from udserve.formats.fragments import Fragment
from udserve.formats.lines import blocks
from udserve.formats.pieces import Piece
from udserve.formats.udpipe.tokenized import read_horizontal, read_vertical
from udserve.formats.udpipe.trees import check_attached
from udserve.formats.writers import OUTPUTS
from udserve.options import Options
from udserve.pipeline.jobs import Job, make_jobs
from udserve.pipeline.model import Model
from udserve.pipeline.tally import Tally
from udserve.sentence import Sentence
from udserve.text.normalization import nfc

Models = Callable[[Path], Model]  # by folder


class Outcome(NamedTuple):
    """Of a piece."""

    sentences: list[Sentence]
    fault: UdserveError | None = None
    skipped: Sequence[UdserveError] = ()


def stream_sentences(
    model: Model, options: Options, documents: Iterable[Document]
) -> Iterator[Sentence]:
    for _, sentences in stream_pieces(lambda _: model, make_jobs(model.folder, options, documents)):
        yield from sentences


def stream_pieces(models: Models, jobs: Iterable[Job]) -> Iterator[tuple[Piece, list[Sentence]]]:
    for job in jobs:
        for piece, outcome in zip(job.pieces, _annotate(models, [job], Tally()), strict=True):
            if outcome.fault:
                raise outcome.fault
            yield piece, outcome.sentences


def stream_fragments(models: Models, jobs: Iterable[Job]) -> Iterator[Fragment]:
    for job in jobs:
        yield from run_jobs(models, [job], Tally())[0]


def run_jobs(models: Models, jobs: Sequence[Job], tally: Tally) -> list[list[Fragment]]:
    """Jobs that differ only in their pieces, as one batch."""
    outcomes = iter(_annotate(models, jobs, tally))
    output = OUTPUTS[jobs[0].options.output]
    results: list[list[Fragment]] = [[] for _ in jobs]
    for job, fragments in zip(jobs, results, strict=True):
        for piece, (sentences, fault, skipped) in zip(job.pieces, outcomes, strict=False):
            if fault:
                fragments.append(Fragment.of(piece, fault=fault))
            elif not job.check_only:
                fragments += output.fragments(piece, sentences)
            if skipped:
                fragments[-1] = fragments[-1]._replace(skipped=skipped)
    tally.lap("write")
    return results


def _annotate(models: Models, jobs: Sequence[Job], tally: Tally) -> list[Outcome]:
    pieces = [piece for job in jobs for piece in job.pieces]
    outcomes = [Outcome([], piece.fault) for piece in pieces]
    by_model = defaultdict(list)
    for index, piece in enumerate(pieces):
        if not piece.fault:
            by_model[piece.folder].append(index)
    for folder, indices in by_model.items():
        model = models(folder or jobs[0].model)
        tally.lap("load")
        own = _annotate_with(model, [pieces[index] for index in indices], jobs[0], tally)
        for index, outcome in zip(indices, own, strict=True):
            outcomes[index] = outcome
    return outcomes


def _annotate_with(model: Model, pieces: list[Piece], job: Job, tally: Tally) -> list[Outcome]:
    options, raw = job.options, [piece for piece in pieces if piece.format == "text"]
    found = iter(model.segmenter.segment(raw, options) if raw else ())
    tally.lap("segment")
    outcomes = [
        _checked(piece, next(found) if piece.format == "text" else None, options)
        for piece in pieces
    ]
    tally.lap("read")
    if not job.check_only:
        sentences = [sentence for outcome in outcomes for sentence in outcome.sentences]
        if options.tagger or options.parser:
            model.analyser.analyse(sentences, options)
        tally.words += sum(map(len, sentences))
        tally.lap("analyse")
    return outcomes


def _checked(piece: Piece, found: list[Sentence] | None, options: Options) -> Outcome:
    try:
        sentences = list(_read(piece, options)) if found is None else found
        if found is None or options.tokenizer.presegmented:
            _check_lengths(sentences, options.longest_given_sentence)
    except InputError as error:
        if options.skips_faults and piece.format.startswith("conllu"):
            return _sentence_by_sentence(piece, options._replace(skips_faults=False))
        return Outcome([], piece.located(error))
    return Outcome(sentences)


def _sentence_by_sentence(piece: Piece, options: Options) -> Outcome:
    outcomes = [
        _checked(piece._replace(text="\n".join(lines), line=line), None, options)
        for line, lines in blocks(piece.text, piece.line)
    ]
    sentences = [sentence for outcome in outcomes for sentence in outcome.sentences]
    return Outcome(sentences, skipped=[each.fault for each in outcomes if each.fault])


def _read(piece: Piece, options: Options) -> Iterator[Sentence]:
    piece = piece._replace(text=nfc(piece.text))
    match piece.format:
        case "words":
            sentences = word_lists.read(piece.word_lists, piece.opens_paragraph)
        case "horizontal":
            sentences = read_horizontal(piece)
        case "vertical":
            sentences = read_vertical(piece)
        case _:
            sentences = conllu.read(
                piece.text, piece.line, check_heads=options.keep or not options.parser
            )
    if options.keep and options.parser:
        sentences = map(check_given_heads, sentences)
    if piece.format == "conllu=v1":
        sentences = map(conllu.check_version_1, sentences)
    return map(check_attached, sentences) if options.needs_trees else sentences


def _check_lengths(sentences: list[Sentence], limit: int) -> None:
    for sentence in sentences:
        if len(sentence.forms) > limit:
            name = sentence.comment("sent_id") or " ".join(sentence.forms[:5]) + " ..."
            where = f"line {sentence.line}: " if sentence.line else ""
            raise InputError(
                f"{where}sentence {name[:80]!r} has {len(sentence):,} words; the limit is {limit:,}"
            )
