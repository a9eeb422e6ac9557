"""Takes units through a translator that accepts only strings, as another server does."""

from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from dragoman.common.tasks import all_or_none
from dragoman.formats import inline
from dragoman.formats.table import INLINE
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.split_document import Source, SplitDocument, plain_text, source_of

Send = Callable[[Sequence[str], TextOptions], Coroutine[Any, Any, list[DocumentTranslation]]]

_MARKS_LOST = TextWarning(
    "not_translated", "a passage was left as it is, since its markup did not come back whole"
)


async def translate_as_strings(
    texts: Sequence[Source | SplitDocument], options: TextOptions, send: Send
) -> list[DocumentTranslation]:
    """Send each unit in its own syntax, or else in the `inline` format."""
    sources = list(map(source_of, texts))
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for index, each in enumerate(sources):
        groups[options.format if isinstance(each, str) else each.syntax or INLINE.name] += [index]
    replies = await all_or_none(
        send([_serialise(sources[n]) for n in indices], replace(options, format=format))
        for format, indices in groups.items()
    )
    results = dict(zip(chain(*groups.values()), chain(*replies), strict=True))
    return [_restore(each, results[index]) for index, each in enumerate(sources)]


def _serialise(source: Source) -> str:
    if isinstance(source, str) or source.syntax:
        return plain_text(source)
    return inline.serialise(source.content, source.line_end)


def _restore(source: Source, result: DocumentTranslation) -> DocumentTranslation:
    if isinstance(source, str):
        return result
    content = [result.text] if source.syntax else inline.restore(result.text, source.content)
    if content is None:
        return replace(result, contents=(source.content,), warnings=(*result.warnings, _MARKS_LOST))
    return replace(result, contents=(content,))
