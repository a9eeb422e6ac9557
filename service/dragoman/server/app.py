"""Puts the application together. It answers 503 until its gateway is given a service."""

from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from dragoman.server.gateway import Gateway
from dragoman.server.http.refusals import error_response
from dragoman.server.middleware import (
    BodyMiddleware,
    ReportingMiddleware,
    SheddingMiddleware,
    ShortcutMiddleware,
    SiteMiddleware,
)
from dragoman.server.routes import (
    deepl,
    documents,
    formats,
    languages_route,
    libretranslate,
    memories,
    page,
    status,
    translate_route,
)
from dragoman.server.routes.openapi import KEY_SCHEMES

_ROUTERS = (
    translate_route.router,
    languages_route.router,
    formats.router,
    libretranslate.router,
    documents.router,
    memories.router,
    *deepl.ROUTERS,
    status.router,
    page.router,
)


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        description["components"]["securitySchemes"] = KEY_SCHEMES
        return description


def create_app(gateway: Gateway) -> FastAPI:
    app = _Application(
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
        middleware=[  # outermost first
            Middleware(ReportingMiddleware, gateway),
            Middleware(SiteMiddleware, gateway),
            Middleware(SheddingMiddleware, gateway),
            Middleware(BodyMiddleware, gateway.settings),
            Middleware(
                ShortcutMiddleware, [*translate_route.router.routes, *deepl.texts.router.routes]
            ),
        ],
    )
    app.state.gateway = gateway
    for router in _ROUTERS:
        app.include_router(router)
    return app


async def _answer_http_error(request: Request, error: Exception) -> Response:
    return error_response(request.scope["path"], error)
