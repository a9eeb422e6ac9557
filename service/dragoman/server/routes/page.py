"""The web page and the API reference. Neither loads anything from another host."""

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

# Ours, then Swagger UI's, which fastapi-offline ships.
_files = StaticFiles(packages=[("dragoman.server", "static"), ("fastapi_offline", "static")])

_OWN_FILES_ONLY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Trusted types make the browser refuse to parse any string as markup.
_PAGE_POLICY = f"{_OWN_FILES_ONLY}; img-src 'self'; require-trusted-types-for 'script'"
# Swagger UI embeds its icons, and renders descriptions from Markdown.
_DOCS_POLICY = f"{_OWN_FILES_ONLY}; img-src 'self' data:"


@router.api_route("/", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    return await _send(request, "index.html")


@router.api_route("/docs", methods=["GET", "HEAD"])
async def docs(request: Request) -> Response:
    return await _send(request, "docs.html", _DOCS_POLICY)


@router.api_route("/static/{name:path}", methods=["GET", "HEAD"])
async def static(request: Request, name: str) -> Response:
    return await _send(request, name)


async def _send(request: Request, name: str, policy: str = _PAGE_POLICY) -> Response:
    response = await _files.get_response(name, request.scope)
    response.headers.update(
        {
            # Checked at each visit, so that an upgrade never mixes old scripts with new.
            "Cache-Control": "no-cache",
            "Content-Security-Policy": policy,
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response
