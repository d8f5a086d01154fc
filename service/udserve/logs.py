"""Log set-up for the command line and the worker processes."""

import logging


def configure_logging(level: int) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("udserve").setLevel(level)
