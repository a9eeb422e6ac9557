"""A large model behind a URL, as a translator of sentences."""

import asyncio
from collections.abc import Sequence
from itertools import product

from dragoman.common.languages import CHINESE, normalise_code, standard_tag
from dragoman.errors import InputError
from dragoman.models.manifest import Direction
from dragoman.text.core.requests import Model
from dragoman.translating.translators.interface import DecodingOptions, Guidance, Pending
from dragoman.translating.translators.lexicon import OpenLexicon
from dragoman.translating.translators.remote.endpoint import parse_endpoint
from dragoman.translating.translators.remote.prompt import load_prompt

_MOST_SOURCE_TOKENS = 400  # with the prompt and the reply, this suits a context of 2,048
# Targets that a request may ask for beside their languages.
_VARIETIES = ("en-GB", "en-US", "es-419", "fr-CA", "pt-BR", "pt-PT")
_SPARE_TOKENS = 64
_TOKENS_PER_BYTE = 2  # of the source; some vocabularies spell other scripts byte by byte


class RemoteModel:
    """Translates between any two of its languages. Creating one makes no call."""

    def __init__(self, ref: str) -> None:
        from dragoman.translating.translators.remote import client  # slow to import

        self.endpoint = parse_endpoint(ref)
        self.name = self.endpoint.name
        self.prompt = load_prompt(self.endpoint.options.prompt)
        self.directions = _directions(
            self.endpoint.options.languages.split() or self.prompt.languages
        )
        if not self.directions:
            raise InputError(f"{self.name} needs at least two languages, as in languages=en+de")
        self.client = client.CompletionClient(self.endpoint, self.prompt.api)

    def close(self) -> None:
        self.client.close()


class RemoteTranslator:
    """A `SentenceTranslator`. It has no beam, so it ignores the options of the search."""

    defaults = DecodingOptions(beam_size=1, length_penalty=0.0)
    max_beam_size = 1

    def __init__(self, remote: RemoteModel, direction: Direction) -> None:
        self._remote = remote
        self._direction = direction
        self.cache_key = remote, direction.source, direction.target
        lexicons = OpenLexicon(direction.source), OpenLexicon(direction.target)
        self.model = Model(*lexicons, _MOST_SOURCE_TOKENS)

    def translate(
        self, sentences: Sequence[str], options: DecodingOptions, *, bulk: bool
    ) -> list[Pending]:
        remote, submitted = self._remote, []
        for sentence in sentences:
            enough = _SPARE_TOKENS + _TOKENS_PER_BYTE * len(sentence.encode())
            body = {
                "model": remote.name,
                "max_tokens": remote.endpoint.options.max_tokens or enough,
                **remote.prompt.body(sentence, self._direction, options.guidance or Guidance()),
            }
            future = asyncio.wrap_future(remote.client.complete(body, bulk=bulk))
            submitted.append(Pending(future, future.result))
        return submitted


def _directions(languages: Sequence[str]) -> list[Direction]:
    sources = list(dict.fromkeys(map(standard_tag, languages)))
    varieties = [tag for tag in _VARIETIES if normalise_code(tag) in sources]
    # "Chinese" alone would leave the script to the model.
    targets = ["zh-Hans" if tag == CHINESE else tag for tag in sources] + varieties
    codes = {tag: normalise_code(tag) for tag in (*sources, *targets)}
    return [
        Direction(source=source, target=target)
        for source, target in product(sources, targets)
        if codes[source] != codes[target]
    ]
