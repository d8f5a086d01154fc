"""Runs the app under uvicorn."""

import uvicorn

from udserve.api.app import create_app
from udserve.api.settings import Settings


def serve(settings: Settings) -> None:
    uvicorn.run(
        create_app(settings),
        host=settings.host,
        port=settings.port,
        timeout_keep_alive=settings.keep_alive,
        access_log=False,  # a query string can hold a user's text
        server_header=False,
        ws="none",
    )
