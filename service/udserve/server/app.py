"""The app and its routes."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST

from udserve.formats.documents import Document
from udserve.options import Options
from udserve.pipeline.device_choice import choose_devices
from udserve.pipeline.jobs import make_jobs
from udserve.server import openapi
from udserve.server.admission import Admission
from udserve.server.metrics import Metrics
from udserve.server.middleware import Bookkeeping, Compression, RequireKey
from udserve.server.pages import PAGES, Route
from udserve.server.process import Exchange, Service
from udserve.server.schemas import ModelsReply, Problem, Status
from udserve.server.settings import Settings
from udserve.store.catalogue import Catalogue
from udserve.workers.pool import Pool
from udserve.workers.supervisor import WorkerSettings

logger = logging.getLogger("udserve")
_WEBLICHT_STEPS = {"tokenize": "tokenizer", "tag": "tagger", "parse": "parser"}


def create_app(settings: Settings, stopping: asyncio.Event) -> FastAPI:
    catalogue, metrics = Catalogue(settings.models), Metrics()
    warm_up = [
        next(make_jobs(catalogue.servable(name).folder, Options(), [Document(["Warm up."])]))
        for name in settings.preload
    ]
    devices = choose_devices(settings.device, settings.workers)
    logger.info("workers: %s", ", ".join(map(str, devices)))
    workers = WorkerSettings(
        settings.memory_budget, settings.stuck_after, warm_up, metrics.count_batch
    )
    service = Service(settings, catalogue, Pool(devices, workers), Admission(settings))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with service.pool:
            yield

    app = FastAPI(
        title="udserve",
        version=version("udserve"),
        lifespan=lifespan,
        docs=None,
        # Its spans would carry query strings, and those can hold a user's text.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    # This only tells the reference to offer a field for the key. `RequireKey` checks it.
    keyed = APIRouter(
        dependencies=[Depends(HTTPBearer(auto_error=False))] if settings.api_key else []
    )
    _add_parsing_routes(app, keyed, service)
    _add_metrics_route(keyed, service, metrics)
    app.include_router(keyed)
    _add_probes(app, service, stopping)
    for path, page in PAGES.items():
        app.add_route(path, page, include_in_schema=False)

    # The last one added is the outermost.
    app.add_middleware(Compression)
    if settings.api_key:
        app.add_middleware(RequireKey, key=settings.api_key.get_secret_value())
    if origins := settings.cors_origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    routes = {getattr(route, "path", "") for route in app.routes}
    app.add_middleware(Bookkeeping, metrics=metrics, routes=routes)
    return app


def _add_parsing_routes(app: FastAPI, keyed: APIRouter, service: Service) -> None:
    def exchange(weblicht_step: str = "") -> Route:
        async def process(request: Request) -> Response:
            """Segment, tag and parse text."""
            return Exchange(service, request, weblicht_step)

        return process

    async def options(_: Request) -> Response:
        return Response(status_code=204, headers={"allow": "GET, HEAD, OPTIONS, POST"})

    # A plain route answers first, because FastAPI's own would add a tenth to a short request.
    app.add_route("/process", exchange(), ["GET", "HEAD", "POST"], include_in_schema=False)
    keyed.post("/process", responses=openapi.REPLIES, openapi_extra=openapi.POST_PROCESS)(
        exchange()
    )
    keyed.get("/process", responses=openapi.REPLIES, openapi_extra=openapi.GET_PROCESS)(exchange())
    for path, step in _WEBLICHT_STEPS.items():
        app.add_route(f"/weblicht/{path}", exchange(step), ["POST"], include_in_schema=False)

    @keyed.post("/models", summary="Models, for UDPipe's clients")
    @keyed.get("/models")
    @app.api_route("/models", methods=["GET", "HEAD", "POST"], include_in_schema=False)
    def models() -> ModelsReply:
        """List the models."""
        return ModelsReply.of(service.catalogue.scan())

    for path in ("/process", "/models"):
        app.add_route(path, options, ["OPTIONS"], include_in_schema=False)


def _add_probes(app: FastAPI, service: Service, stopping: asyncio.Event) -> None:
    workers = service.pool.workers

    @app.get("/healthz", responses={503: {"model": Problem}})
    @app.api_route("/healthz", methods=["GET", "HEAD"], include_in_schema=False)
    async def health() -> Status:
        """Fails while a worker is dead or stuck."""
        if not all(worker.healthy for worker in workers):
            raise HTTPException(503, "a worker is dead or stuck")
        return Status()

    @app.get("/readyz", responses={503: {"model": Problem}})
    @app.api_route("/readyz", methods=["GET", "HEAD"], include_in_schema=False)
    async def readiness() -> Status:
        """Passes once the workers and the preloaded models are warm, until shutdown begins."""
        if stopping.is_set():
            raise HTTPException(503, "shutting down")
        if not all(worker.warm and worker.healthy for worker in workers):
            raise HTTPException(503, "not warm")
        return Status()


def _add_metrics_route(keyed: APIRouter, service: Service, metrics: Metrics) -> None:
    @keyed.get(
        "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
    )
    async def prometheus() -> Response:
        """Prometheus metrics."""
        content = metrics.render(service.pool, service.admission)
        return Response(content, media_type=CONTENT_TYPE_LATEST)
