"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response

from udserve.api import openapi
from udserve.api.admission import Admission
from udserve.api.process import Exchange, Service
from udserve.api.schemas import ModelDetails, ModelsReply
from udserve.api.settings import Settings
from udserve.runtime.catalogue import DEFAULT_MODEL, Catalogue
from udserve.runtime.devices import choose_devices
from udserve.runtime.pool import Pool

_STEPS = ["tokenizer", "tagger", "parser"]


def create_app(settings: Settings) -> FastAPI:
    pool = Pool(choose_devices(settings.device), settings.workers, settings.memory_budget)
    service = Service(settings, Catalogue(settings.models), pool, Admission(settings))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with pool:
            yield

    app = FastAPI(title="udserve", version=version("udserve"), lifespan=lifespan, redoc_url=None)

    @app.post("/process", responses=openapi.REPLIES, openapi_extra=openapi.POST_PROCESS)
    @app.get("/process", include_in_schema=False)
    async def process(request: Request) -> Response:
        """Segment, tag and parse text."""
        return Exchange(service, request)

    @app.get("/models")
    @app.post("/models", include_in_schema=False)
    def models() -> ModelsReply:
        """List the models."""
        entries = service.catalogue.scan()
        details = {
            entry.name: ModelDetails(
                aliases=entry.aliases,
                language=entry.manifest.language if entry.manifest else None,
                licence=entry.manifest.licence if entry.manifest else None,
                problem=entry.problem,
            )
            for entry in entries
        }
        servable = {entry.name: _STEPS for entry in entries if not entry.problem}
        return ModelsReply(models=servable, default_model=DEFAULT_MODEL, details=details)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """The server is running."""
        return {"status": "ok"}

    return app
