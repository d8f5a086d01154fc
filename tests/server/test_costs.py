"""The memory and the disk that reading a request takes, whatever its structure."""

import io
import tracemalloc
from contextlib import suppress

import pytest

from udserve import InputError
from udserve.server.plans import make_plan
from udserve.server.requests import read_submission
from udserve.server.settings import Settings
from udserve.store.catalogue import Catalogue

JSON, FORM = "application/json", "application/x-www-form-urlencoded"
SIZE = 2_000_000


def filled(opening, unit, closing):
    return opening + unit * (SIZE // len(unit)) + closing


KEYS = b'{"text":"a",%b"id":0}' % b"".join(b'"%d":0,' % key for key in range(SIZE // 10))
BODIES = {
    "keys": (JSON, KEYS),
    "keys in a form": (FORM, KEYS),
    "nested model": (JSON, filled(b'{"text":"a","model":[', b"[],", b"[]]}")),
    "numbers": (JSON, filled(b'{"documents":[', b"0,", b"0]}")),
    "broken": (JSON, filled(b'{"documents":[', b"[],", b"")),
    "long id": (JSON, filled(b'{"text":"%b","id":"' % (b"a " * 500_000), b"x", b'"}')),
    "long sentence": (JSON, filled(b'{"sentences":[[', b'"ab",', b'"a"]]}')),
    "no spaces": (JSON, filled('{"text":"😀'.encode(), b"a", b'"}')),
    "empty documents": (JSON, filled(b'{"documents":[', b'{"text":""},', b'{"text":""}]}')),
    "options": (FORM, filled(b"data=a&tokenizer=", b";", b"")),
    "escapes": (FORM, filled(b"tokenizer&data=", b"%20", b"")),
}


@pytest.mark.parametrize("name", BODIES)
def test_reading_takes_at_most_five_times_the_body(tmp_path, name):
    (content_type, body), catalogue, settings = BODIES[name], Catalogue(), Settings()
    catalogue.scan()
    tracemalloc.start()
    with (tmp_path / "spool").open("w+b") as spool, suppress(InputError):
        submission = read_submission(b"", content_type, io.BytesIO(body))
        make_plan(submission, "", catalogue, settings, spool)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * len(body)
    assert len(body) + (tmp_path / "spool").stat().st_size < 5 * len(body)
