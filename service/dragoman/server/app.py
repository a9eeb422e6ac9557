"""Puts the application together. It answers 503 until its gateway is given a service."""

from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.errors import ServerErrorMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from dragoman.server.gateway import Gateway
from dragoman.server.http.refusals import error_response
from dragoman.server.middleware import RequestMiddleware
from dragoman.server.routes import (
    deepl,
    deeplx,
    documents,
    formats,
    glossary_terms,
    immersive_translate,
    languages_route,
    libretranslate,
    memories,
    memory_entries,
    own_key,
    page,
    reviews,
    status,
    suggestions,
    translate_route,
)
from dragoman.server.routes.openapi import KEY_SCHEMES

# Each protocol's POST routes for texts, which take the short way: see `RequestMiddleware`.
_TEXT_ROUTES = (
    *translate_route.router.routes,
    *deepl.texts.router.routes,
    *deeplx.router.routes,
    *immersive_translate.router.routes,
)
_ROUTERS = (
    translate_route.router,
    languages_route.router,
    formats.router,
    libretranslate.router,
    documents.router,
    reviews.router,
    glossary_terms.router,
    memories.router,
    memory_entries.router,
    suggestions.router,
    own_key.router,
    *deepl.ROUTERS,
    deeplx.router,
    immersive_translate.router,
    status.router,
    page.router,
)


class Application(FastAPI):
    """Has our middleware outside of FastAPI, so that the routes for texts never enter that."""

    def __init__(self, gateway: Gateway, **options: Any) -> None:
        super().__init__(**options)
        self.state.gateway = gateway
        self.outermost = RequestMiddleware(super().__call__, gateway, _TEXT_ROUTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.outermost(scope, receive, send)

    def build_middleware_stack(self) -> ASGIApp:
        """Leave out the layer that would answer an exception in plain text before ours could."""
        stack = super().build_middleware_stack()
        assert isinstance(stack, ServerErrorMiddleware)
        return stack.app

    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        description["components"]["securitySchemes"] = KEY_SCHEMES
        return description


def create_app(gateway: Gateway) -> Application:
    app = Application(
        gateway,
        title="Dragoman",
        summary="Self-hosted machine translation.",
        version=status.VERSION,
        # FastAPI's own pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        # Its OpenTelemetry records hold query strings and the messages of exceptions.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lambda _: gateway.background_work(),  # for Ray; `running.py` does without
        exception_handlers={HTTPException: _answer_http_error},
    )
    for router in _ROUTERS:
        app.include_router(router)
    return app


async def _answer_http_error(request: Request, error: Exception) -> Response:
    return error_response(request.scope["path"], error)
