"""The same application as a Ray Serve deployment: see `deploy/ray/serve.yaml`."""

import ray
from fastapi import FastAPI
from ray import serve

from dragoman.server.app import create_app
from dragoman.server.gateway import Gateway
from dragoman.server.logs import configure_logs
from dragoman.server.routes.status import check_engine
from dragoman.server.running import load_service
from dragoman.server.settings import ServerSettings, read_settings

# More than a replica's queue admits on a CPU, so that overload meets our 429 and not Ray's queue.
_ONGOING_REQUESTS = 4096
_DRAINING_SECONDS = ServerSettings.model_fields["deadline"].default + 20


def _build_app() -> FastAPI:
    """Loads a replica's models. Ray gives it no requests until this returns."""
    settings = read_settings(processes=1)  # here, replicas are how to use more
    if settings.threads is None:
        # Replicas may share a machine, so each keeps to the cores that Ray counted for it.
        assigned = ray.get_runtime_context().get_assigned_resources()  # type: ignore[no-untyped-call]
        settings = read_settings(processes=1, threads=max(1, int(assigned.get("CPU", 1))))
    configure_logs(settings.log_level)
    gateway = Gateway(settings)
    gateway.open(load_service(gateway))
    return create_app(gateway)


@serve.deployment(
    max_ongoing_requests=_ONGOING_REQUESTS,
    max_queued_requests=_ONGOING_REQUESTS,
    graceful_shutdown_timeout_s=_DRAINING_SECONDS,
)
@serve.ingress(_build_app)
class Dragoman:
    app: FastAPI  # set by `serve.ingress`

    async def check_health(self) -> None:
        """Raises if the engine is stuck, so that Ray replaces this replica."""
        check_engine(self.app.state.gateway)


application = Dragoman.bind()  # type: ignore[attr-defined]  # mypy ignores class decorators
