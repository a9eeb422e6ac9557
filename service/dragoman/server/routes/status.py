"""The routes for operators: `/health`, `/ready`, `/info` and `/metrics`. None needs a key.

So on a server with keys, none tells what anybody has sent.
"""

from importlib.metadata import version
from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from dragoman.models.bundle import Bundle
from dragoman.server.gateway import Gateway, gateway_of
from dragoman.server.health import fault_elsewhere
from dragoman.server.http.refusals import RefusalError
from dragoman.server.http.senders import sender_of
from dragoman.server.metrics import HealthSeries
from dragoman.server.routes.openapi import describe_errors
from dragoman.server.routes.translate_request import MAX_BEAM_SIZE

if TYPE_CHECKING:
    from dragoman.translating.translators.remote.remote_model import RemoteModel

VERSION = version("dragoman")

_WITHHELD = b"# The series that count traffic are left out here. See --metrics-port.\n"

router = APIRouter(tags=["Operations"])


class Status(BaseModel):
    status: Literal["ok"] = "ok"


class ModelInfo(BaseModel):
    name: str
    pairs: list[str]
    origin: str
    licence: str | None
    beam_size: int = Field(description="The default for this model.")
    length_penalty: float = Field(description="The default for this model.")


class Limits(BaseModel):
    max_body_bytes: int
    max_items: int
    max_characters: int
    max_depth: int
    max_beam_size: int
    max_file_bytes: int
    max_file_characters: int
    max_import_bytes: int
    document_seconds: float = Field(description="How long a translated file can be fetched.")
    segment_tokens: int
    queue_characters: int
    deadline: float = Field(description="In seconds.")
    rate_limit: int = Field(description="Requests a minute for each key; 0 is none.")


class Info(BaseModel):
    """The device and the precision are those really in use, whatever was asked for."""

    version: str
    models: list[ModelInfo]
    device: str
    precision: str
    processes: int
    workers: int
    cuda_graphs: bool
    shortlist: bool
    kernels: bool
    cache_size: int
    key_required: bool
    limits: Limits


@router.head("/health", include_in_schema=False)
@router.get("/health", summary="Is the engine making progress?", responses=describe_errors(503))
async def health(request: Request) -> Status:
    """Stays 200 during overload and while the server drains."""
    check_engine(gateway_of(request))
    return Status()


@router.head("/ready", include_in_schema=False)
@router.get("/ready", summary="Should requests be sent here?", responses=describe_errors(503))
async def ready(request: Request) -> Status:
    """As `/health`, but fails too once the server has been told to stop, or has lost its keys."""
    gateway = gateway_of(request)
    gateway.require_open()
    check_engine(gateway)
    await gateway.keys.check_ready()
    return Status()


@router.get("/info", summary="Version, models, device and limits", responses=describe_errors(503))
async def info(request: Request) -> Info:
    gateway = gateway_of(request)
    service = gateway.service
    engine = service.engine.info
    bundles = service.bundles if await _may_see_traffic(request) else service.provided_bundles
    return Info(
        version=VERSION,
        models=[*map(_describe_remote_model, service.remotes), *map(_describe_model, bundles)],
        device=engine.device,
        precision=engine.precision,
        processes=gateway.peers.count,
        workers=engine.workers,
        cuda_graphs=engine.cuda_graphs,
        shortlist=engine.shortlist,
        kernels=engine.kernels,
        cache_size=gateway.settings.cache_size,
        key_required=await gateway.keys.are_required(),
        limits=_describe_limits(gateway),
    )


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """With keys, only the series of the server's health. `--metrics-port` has them all."""
    all_series = gateway_of(request).metrics
    if await _may_see_traffic(request):
        series = await run_in_threadpool(generate_latest, all_series)  # it may ask other processes
    else:
        series = _WITHHELD + await run_in_threadpool(generate_latest, HealthSeries(all_series))
    return Response(series, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def check_engine(gateway: Gateway) -> None:
    if fault := gateway.engine_fault() or fault_elsewhere(gateway.peers):
        raise RefusalError(503, fault)


async def _may_see_traffic(request: Request) -> bool:
    """On a quiet server, a count gives away one text's length and languages."""
    return sender_of(request).is_trusted and not await gateway_of(request).keys.are_required()


def _describe_model(bundle: Bundle) -> ModelInfo:
    manifest = bundle.manifest
    return ModelInfo(
        name=bundle.name,
        pairs=[f"{direction.source}-{direction.target}" for direction in manifest.directions],
        origin=manifest.origin,
        licence=manifest.licence,
        beam_size=manifest.search.beam_size,
        length_penalty=manifest.search.length_penalty,
    )


def _describe_remote_model(model: "RemoteModel") -> ModelInfo:
    """Leaves out its URL, since this route needs no key."""
    pairs = [f"{direction.source}-{direction.target}" for direction in model.directions]
    return ModelInfo(
        name=model.name, pairs=pairs, origin="remote", licence=None, beam_size=1, length_penalty=0
    )


def _describe_limits(gateway: Gateway) -> Limits:
    in_effect = {
        "max_beam_size": MAX_BEAM_SIZE,
        "segment_tokens": gateway.service.engine.info.segment_tokens,
        "queue_characters": sum(pool.capacity for pool in gateway.admission.pools),
    }
    return Limits(**gateway.settings.model_dump(include=set(Limits.model_fields)) | in_effect)
