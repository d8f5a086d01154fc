"""What the front process and its own workers send each other over a private socket pair."""

import pickle
from typing import NamedTuple

from udserve.errors import UdserveError
from udserve.formats.fragments import Fragment
from udserve.pipeline.tally import Tally

HEADER_SIZE = 8
MEMORY_BUDGET = 4_000_000_000  # bytes of models, unless a setting says otherwise
Result = list[Fragment] | UdserveError


class Report(NamedTuple):
    """The answer to a list of jobs."""

    results: list[Result]
    tally: Tally
    loaded_models: list[str]
    has_room: bool


def frame(message: object) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(payload).to_bytes(HEADER_SIZE) + payload
