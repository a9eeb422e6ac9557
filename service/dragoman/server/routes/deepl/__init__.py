"""DeepL's API, as its own clients and Weblate use it."""

from dragoman.server.routes.deepl import (
    document_routes,
    glossaries_v2,
    glossaries_v3,
    language_lists,
    texts,
    translation_memories,
    usage,
)

ROUTERS = tuple(
    each.router
    for each in (
        texts,
        document_routes,
        glossaries_v2,
        glossaries_v3,
        translation_memories,
        language_lists,
        usage,
    )
)
