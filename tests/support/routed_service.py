"""A scripted service that also knows its language pairs, for the routes that list them."""

from pathlib import Path

from dragoman.translating.routing.router import Router
from tests.support.bundles import tiny_bundle
from tests.support.scripted_service import ScriptedService


def routed_service(folder: Path, *pairs: str) -> ScriptedService:
    service = ScriptedService()
    service.router = Router([tiny_bundle(folder / "model", pairs=pairs)])
    return service
