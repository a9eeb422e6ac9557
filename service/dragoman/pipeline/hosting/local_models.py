"""Everything that translating with our own engine needs: the engine, its pool and the cache."""

from collections import Counter
from collections.abc import Sequence

from dragoman.engine.engine import Engine
from dragoman.engine.monitoring import EngineObserver
from dragoman.engine.settings import EngineSettings
from dragoman.model.bundle import Bundle
from dragoman.model.manifest import Direction
from dragoman.pipeline.hosting.model_host import HostReport
from dragoman.pipeline.hosting.model_pool import ModelPool
from dragoman.pipeline.progress import OnProgress
from dragoman.pipeline.routing.router import Leg
from dragoman.pipeline.sentences.document_translator import DocumentTranslator
from dragoman.pipeline.sentences.sentence_cache import SentenceCache
from dragoman.text.options import TextOptions
from dragoman.text.results import DocumentTranslation


class LocalModels:
    """A `ModelHost` in this process. The `named` bundles stay loaded, and others come and go."""

    def __init__(
        self,
        named: Sequence[Bundle],
        settings: EngineSettings,
        cache_size: int,
        observer: EngineObserver | None,
        preloaded: Sequence[Bundle] = (),
    ) -> None:
        self.cache = SentenceCache(cache_size)
        self.checks: Counter[tuple[str, str]] = Counter()  # by check and outcome
        self.engine = Engine(named, settings, observer)
        self.pool = ModelPool(self.engine, pinned=named)
        try:
            self.preload(preloaded)
        except BaseException:
            self.close()
            raise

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

    def report(self) -> HostReport:
        return HostReport(
            status=self.engine.status(),
            info=self.engine.info,
            cache_hits=self.cache.hits,
            cache_misses=self.cache.misses,
            checks=self.checks.copy(),
            loaded=frozenset(str(bundle.path) for bundle in self.pool.loaded),
        )

    def close(self) -> None:
        self.pool.close()
        self.engine.close()
