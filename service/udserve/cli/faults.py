"""What becomes of bad records under `--on-error skip`."""

import sys
from collections.abc import Iterable, Iterator

from udserve.formats.fragments import Fragment
from udserve.text.whitespace import printable


class Skipper:
    def __init__(self) -> None:
        self.count = self.whole_documents = 0

    def passing(self, fragments: Iterable[Fragment]) -> Iterator[Fragment]:
        """Names each fault, and leaves out the rest of its document."""
        failed = False
        for fragment in fragments:
            if failed and not fragment.opens_document:
                continue
            failed = fragment.fault is not None
            for fault in filter(None, (*fragment.skipped, fragment.fault)):
                self.count += 1
                print(f"skipped {printable(str(fault))}", file=sys.stderr)
            if not failed:
                self.whole_documents += fragment.closes_document
                yield fragment

    def summary(self) -> str:
        return f"skipped {self.count:,} bad record{'s' * (self.count != 1)}"
