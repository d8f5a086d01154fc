"""From a submission to checked jobs, and the writer of their reply."""

import pickle
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from udserve.errors import InputError
from udserve.formats.columns import Columns
from udserve.formats.documents import Document
from udserve.formats.fragments import Heading, Writer
from udserve.formats.writers import OUTPUTS, TABLES
from udserve.options import Options
from udserve.pipeline.jobs import Job
from udserve.pipeline.routing import Router
from udserve.server.headers import qualities
from udserve.server.requests import Submission
from udserve.server.settings import Settings
from udserve.server.udpipe import Envelope, udpipe_options
from udserve.store.catalogue import DEFAULT_MODEL, Catalogue

_LONGEST_TABLE_META = 2_048


class SpooledJobs:
    """Jobs in a file, so that a large request holds no memory while it waits.

    They are compressed, since many tiny documents take several times their size as pieces.
    """

    def __init__(self, jobs: Iterable[Job], file: IO[bytes]) -> None:
        self._file = file
        for job in jobs:
            pickle.dump(zlib.compress(pickle.dumps(job), level=1), file)

    def __iter__(self) -> Iterator[Job]:
        self._file.seek(0)
        with suppress(EOFError):
            while True:
                yield pickle.loads(zlib.decompress(pickle.load(self._file)))


class Plan(NamedTuple):
    jobs: Iterable[Job]
    writer: Writer
    media_type: str
    slow_model: bool


def make_plan(
    submission: Submission,
    accept: str,
    catalogue: Catalogue,
    settings: Settings,
    spool: IO[bytes] | None,
) -> Plan:
    given = dict(submission.parameters)
    router = Router(catalogue, str(given.pop("model", "") or DEFAULT_MODEL))
    if submission.style in ("udpipe", "weblicht"):
        options = udpipe_options(given)
    else:
        if not given.get("output") and (submission.style == "json" or _prefers_json(accept)):
            given["output"] = "json"
        options = Options.of(given)
    options = options.as_text()._replace(
        dictionary=submission.dictionary,
        longest_found_sentence=settings.max_found_sentence,
        longest_given_sentence=settings.max_given_sentence,
    )

    columns, documents = Columns(), submission.documents
    if options.output in TABLES:
        documents = map(columns.noting, map(_fit_for_every_row, documents))
    made = map(_faultless, router.jobs(options, documents))
    jobs: Iterable[Job] = SpooledJobs(made, spool) if spool else list(made)

    _, make_writer, media_type, _ = OUTPUTS[options.output]
    writer, (*_, entry) = make_writer(Heading(router.name, columns)), router.used.values()
    if submission.style == "udpipe":
        with_header = (given.get("output") or "conllu") == "conllu"
        writer, media_type = Envelope(writer, entry, with_header), "application/json"
    elif submission.style == "weblicht":
        media_type = "application/conllu"
    return Plan(jobs, writer, media_type, any(each.is_transformer for each in router.used.values()))


def checks(jobs: Iterable[Job]) -> Iterator[Job]:
    """The jobs in which a worker could still find fault with the input, as dry runs."""
    for job in jobs:
        if job.options.tokenizer.presegmented or any(p.format != "text" for p in job.pieces):
            yield job._replace(check_only=True)


def _fit_for_every_row(document: Document) -> Document:
    if len(document.meta) > _LONGEST_TABLE_META:
        raise InputError(
            f"{document.origin}a table repeats meta in every row, "
            f"so it may have only {_LONGEST_TABLE_META:,} bytes"
        )
    return document


def _faultless(job: Job) -> Job:
    for piece in job.pieces:
        if piece.fault:
            raise piece.fault
    return job


def _prefers_json(accept: str) -> bool:
    accepted = qualities(accept)
    json = accepted.get(b"application/json", 0)
    return json > 0 and json >= accepted.get(b"text/plain", 0)
