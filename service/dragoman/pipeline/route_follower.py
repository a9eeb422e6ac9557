"""Takes texts along a route: through one model or two, and past any second opinions."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial

from dragoman.common.languages import normalise_code
from dragoman.common.threads import off_the_loop
from dragoman.errors import InputError, UnavailableError
from dragoman.model.bundle import Bundle
from dragoman.pipeline.hosting.local_models import LocalModels
from dragoman.pipeline.hosting.model_host import ModelHost
from dragoman.pipeline.progress import Progress
from dragoman.pipeline.review.judge import Judge
from dragoman.pipeline.review.second_opinions import SecondModel, escalate, fall_back
from dragoman.pipeline.routing import pivoting
from dragoman.pipeline.routing.model_directory import ModelDirectory
from dragoman.pipeline.routing.router import Leg, Route, Router, ServedModel, route_name
from dragoman.pipeline.sentences.answers import Answer, Reviser
from dragoman.pipeline.sentences.document_translator import DocumentTranslator
from dragoman.quality.score import LOW_QUALITY
from dragoman.sentence_translators.remote.remote_model import RemoteModel, RemoteTranslator
from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering
from dragoman.text.options import TextOptions
from dragoman.text.prompted.prompted_job import rejection
from dragoman.text.prompted.reply_checks import ReplyFault
from dragoman.text.results import DocumentTranslation

_RETRY_SECONDS = 5


@dataclass(frozen=True)
class Cascade:
    """Which model gets the doubtful sentences."""

    model: ServedModel
    below: float = LOW_QUALITY

    @cached_property
    def router(self) -> Router:
        return Router([self.model])


class RouteFollower:
    def __init__(
        self, directory: ModelDirectory, host: ModelHost, judge: Judge, cascade: Cascade | None
    ) -> None:
        self.written: Counter[str] = Counter()  # sentences that two models could write, by model
        self.escalations: Counter[str] = Counter()  # by outcome
        self._directory = directory
        self._host = host
        self._judge = judge
        self.cascade = cascade

    @property
    def _local(self) -> LocalModels:
        assert isinstance(self._host, LocalModels), "second opinions need one process"
        return self._host

    async def follow(
        self, route: Route, texts: Sequence[str], options: TextOptions, progress: Progress
    ) -> list[DocumentTranslation]:
        if not route:
            return [DocumentTranslation(text) for text in texts]
        if options.quality:
            await self._judge.ready()  # rather than translate, and then fail
        if len(route) == 1:
            documents = await self._run(route[0], texts, options, progress)
        else:
            documents = await self._pivot(route, texts, options, progress)
        if not options.quality:
            return documents
        languages = route[0].direction.source, route[-1].direction.target
        return await self._judge.score_documents(documents, languages, options.owner)

    async def _pivot(
        self, route: Route, texts: Sequence[str], options: TextOptions, progress: Progress
    ) -> list[DocumentTranslation]:
        english = await self._run(route[0], texts, pivoting.first_leg_options(options), progress)
        source = normalise_code(route[0].direction.source)
        second = await off_the_loop(lambda: pivoting.second_leg_options(options, texts, source))
        final = await self._run(route[1], [each.text for each in english], second, progress)
        return [pivoting.join_legs(*legs) for legs in zip(english, final, strict=True)]

    async def _run(
        self, leg: Leg, texts: Sequence[str], options: TextOptions, progress: Progress
    ) -> list[DocumentTranslation]:
        model, report = leg.model, progress.part()
        if isinstance(model, Bundle) and not self.cascade:
            results = await self._host.translate(model, leg.direction, texts, options, report)
            return [_written_by(model.name, result) for result in results]
        async with self._translator(leg, partial(self._revise, leg, options)) as translator:
            results = await translator.translate(texts, options, report)
        self._local.checks.update(check for result in results for check in result.checks)
        return results

    @asynccontextmanager
    async def _translator(
        self, leg: Leg, revise: Reviser | None = None
    ) -> AsyncIterator[DocumentTranslator]:
        # Revising borrows a second model while this one is held. That cannot deadlock, since one
        # of the two is always remote or pinned.
        if isinstance(leg.model, RemoteModel):
            remote = RemoteTranslator(leg.model, leg.direction)
            yield DocumentTranslator(remote, self._local.cache, leg, revise)
        else:
            async with self._local.pool.lend(leg.model, leg.direction) as local:
                yield DocumentTranslator(local, self._local.cache, leg, revise)

    async def _revise(self, leg: Leg, options: TextOptions, answers: Sequence[Answer]) -> None:
        for answer in answers:
            answer.writer = leg.model.name
        source, target = leg.direction.source, leg.direction.target
        if isinstance(leg.model, RemoteModel):
            await self._fall_back(leg.model, source, target, options, answers)
        if self.cascade and self.cascade.model is not leg.model:
            try:
                second = self._second_model(self.cascade.router.route(source, target), options)
            except InputError:  # it does not serve this pair
                pass
            else:
                own = [answer for answer in answers if answer.writer != second.name]
                self.escalations.update(
                    await escalate(own, second, self._judge, self.cascade.below, options.owner)
                )
        self.written.update(answer.writer for answer in answers)

    async def _fall_back(
        self,
        remote: RemoteModel,
        source: str,
        target: str,
        options: TextOptions,
        answers: Sequence[Answer],
    ) -> None:
        failed = [answer for answer in answers if rejection(answer.renderings[0])]
        if not failed:
            return
        try:
            route = await self._directory.route(source, target, local_only=True)
            await fall_back(failed, self._second_model(route, options))
        except (InputError, UnavailableError):  # no local model serves the pair
            if any(rejection(each.renderings[0]) is ReplyFault.NO_REPLY for each in failed):
                cause = f"{remote.name} is not available: {remote.client.last_failure}"
                raise UnavailableError(cause, _RETRY_SECONDS) from None

    def _second_model(self, route: Route, options: TextOptions) -> SecondModel:
        # The request's beam was meant for the first model.
        options = replace(options, beam_size=None, length_penalty=None, alternatives=0)

        async def translate(sentences: Sequence[Marked]) -> list[Rendering]:
            async with self._translator(route[0]) as translator:
                first = await translator.retranslate(sentences, options)
            if len(route) == 1:
                return first
            texts, source = [s.text for s in sentences], normalise_code(route[0].direction.source)
            second_options = pivoting.second_leg_options(options, texts, source)
            async with self._translator(route[1]) as translator:
                second = await translator.retranslate([r.marked for r in first], second_options)
            return [
                replace(last, links=(), warnings=[*english.warnings, *last.warnings])
                for english, last in zip(first, second, strict=True)
            ]

        return SecondModel(route_name(route), translate)


def _written_by(name: str, document: DocumentTranslation) -> DocumentTranslation:
    if not document.segments:  # the usual case, in which the route says it all
        return document
    return replace(
        document, segments=tuple(replace(each, model=name) for each in document.segments)
    )
