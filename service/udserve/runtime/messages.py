"""What the front process and its own workers send each other over a private socket pair."""

import pickle

from udserve.errors import UdserveError
from udserve.formats.writers import Fragment

HEADER_SIZE = 8
Result = list[Fragment] | UdserveError


def frame(message: object) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(payload).to_bytes(HEADER_SIZE) + payload
