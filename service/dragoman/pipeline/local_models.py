"""Everything that translating with our own engine needs: the engine, its pool and the cache."""

from collections import Counter
from collections.abc import Sequence

from dragoman.engine.engine import Engine
from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.settings import EngineSettings
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction
from dragoman.pipeline.document_translator import DocumentTranslator
from dragoman.pipeline.model_pool import ModelPool
from dragoman.pipeline.progress import OnProgress
from dragoman.pipeline.routing import Leg
from dragoman.pipeline.sentence_cache import SentenceCache
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation


class LocalModels:
    """Loads the `named` bundles now and for good, and any other at its first use."""

    def __init__(
        self,
        named: Sequence[Bundle],
        settings: EngineSettings,
        cache_size: int,
        observer: EngineObserver | None,
    ) -> None:
        self.cache = SentenceCache(cache_size)
        self.checks: Counter[tuple[str, str]] = Counter()  # by check and outcome
        self.engine = Engine(named, settings, observer)
        self.pool = ModelPool(self.engine, pinned=named)

    async def translate(
        self,
        bundle: Bundle,
        direction: Direction,
        texts: Sequence[str],
        options: TextOptions,
        on_progress: OnProgress | None,
    ) -> list[DocumentTranslation]:
        async with self.pool.lend(bundle, direction) as translator:
            documents = DocumentTranslator(translator, self.cache, Leg(bundle, direction))
            results = await documents.translate(texts, options, on_progress)
        self.checks.update(check for result in results for check in result.checks)
        return results

    def preload(self, bundles: Sequence[Bundle]) -> None:
        self.pool.preload(bundles)

    def close(self) -> None:
        self.pool.close()
        self.engine.close()
