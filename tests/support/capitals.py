"""A translator for tests of files, projects and memories: the real formats, and no model."""

import asyncio
import io
import re
from contextlib import closing
from functools import partial

from dragoman.formats.reading import read_document
from dragoman.text.core.content import text_of
from dragoman.text.options import TextOptions
from dragoman.text.results import Segment, TextWarning
from dragoman.translating.as_strings import translate_as_strings
from dragoman.translating.files.file_translation import prepare_file, translate_file
from dragoman.translating.memory.applying import translate_with_memory
from dragoman.translating.reports import Translation
from dragoman.translating.results import DocumentTranslation, UnitTranslation


class TakesUnits:
    """Gives a stand-in that translates strings the service's way in for units."""

    async def translate_units(self, units, *, options, **asked):
        async def send(texts, options):
            translations = await self.translate(texts, options=options, **asked)
            return [
                DocumentTranslation(each.text, warnings=each.warnings, models=(each.model,))
                for each in translations
            ]

        return [
            UnitTranslation(each.contents[0], each.warnings, model=each.models[0])
            for each in await translate_as_strings(units, options, send)
        ]


class Capitals(TakesUnits):
    """Writes capitals, and warns of any text with the word "lose" in it.

    Asked for the quality, it takes any fraction in a text for the score.
    """

    def __init__(self):
        self.seen = []  # the text of each passage that it was given
        self.options = []
        self.before_each_call = lambda: None

    def sources(self, target):
        return {"en"}

    def close(self):
        pass

    def opened(self, *_):
        return closing(self)

    async def documents(self, texts, options, languages=("en", "de")):
        self.before_each_call()
        self.options.append(options)
        return [self._document(text, options, languages) for text in texts]

    async def translate(
        self, texts, *, source, target, options, model=None, memory=None, on_progress=None
    ):
        results = await self.documents(texts, options, (source, target))
        return [
            Translation(
                text=each.text, source=source, target=target, model="caps", warnings=each.warnings
            )
            for each in results
        ]

    def _document(self, text, options, languages):
        document = read_document(text, options, languages)
        words = [text_of(unit.content).strip() for unit in document.units]
        self.seen += words
        translations = {
            unit: [node.upper() if isinstance(node, str) else node for node in unit.content]
            for unit in document.units
        }
        warnings = [TextWarning("lost", "something was lost")] * (" lose" in text)
        if options.quality and (score := re.search(r"0\.\d", text)):
            warnings.append(TextWarning("low_quality", "doubtful", quality=float(score[0])))
        elif options.quality:
            warnings.append(TextWarning("too_short_to_judge", "too short"))
        return DocumentTranslation(
            document.text(translations, []),
            warnings=tuple(warnings),
            segments=tuple(Segment(each, each.upper(), -1.0, ()) for each in words),
        )


def with_memory(memory, text, source="en", target="de", **options):
    """Translate a text into capitals, but for what the memory has."""
    chosen = TextOptions(**options)
    translate = partial(translate_as_strings, options=chosen, send=Capitals().documents)
    return asyncio.run(translate_with_memory(memory, [text], (source, target), chosen, translate))[
        0
    ]


def translate_bytes(data, name, service=None, on_progress=None, **asked):
    """The translated file's bytes, and the result."""

    async def work():
        languages = {"source": "en", "target": "de"}
        prepared = await prepare_file(io.BytesIO(data), name, **(languages | asked))
        return await translate_file(
            service or Capitals(), prepared, output, options=TextOptions(), on_progress=on_progress
        )

    output = io.BytesIO()
    result = asyncio.run(work())
    return output.getvalue(), result
