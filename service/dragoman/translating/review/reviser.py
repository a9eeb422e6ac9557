"""Decides which sentences a second model writes: a large model's failures, and doubtful ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError, UnavailableError
from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering
from dragoman.text.options import TextOptions
from dragoman.text.prompted.prompted_task import rejection
from dragoman.text.prompted.reply_checks import ReplyFault
from dragoman.translating.quality.score import LOW_QUALITY
from dragoman.translating.review.answers import Answer
from dragoman.translating.review.judge import Judge
from dragoman.translating.review.second_opinions import SecondModel, escalate, fall_back
from dragoman.translating.routing import pivoting
from dragoman.translating.routing.model_directory import ModelDirectory
from dragoman.translating.routing.router import Leg, Route, Router, ServedModel, route_name
from dragoman.translating.translators.remote.remote_model import RemoteModel

_RETRY_SECONDS = 5


@dataclass(frozen=True)
class Cascade:
    """Which model gets the doubtful sentences."""

    model: ServedModel
    below: float = LOW_QUALITY

    @cached_property
    def router(self) -> Router:
        return Router([self.model])


class Retranslate(Protocol):
    async def __call__(
        self, leg: Leg, sentences: Sequence[Marked], options: TextOptions
    ) -> list[Rendering]: ...


class Reviser:
    """Borrows a second model while the first is held.

    That cannot deadlock, since one of the two is always remote or pinned.
    """

    def __init__(
        self,
        directory: ModelDirectory,
        judge: Judge,
        cascade: Cascade | None,
        retranslate: Retranslate,
    ) -> None:
        self.written: Counter[str] = Counter()  # sentences that two models could write, by model
        self.escalations: Counter[str] = Counter()  # by outcome
        self.cascade = cascade
        self._directory = directory
        self._judge = judge
        self._retranslate = retranslate

    def has_a_say(self, leg: Leg) -> bool:
        return bool(self.cascade) or isinstance(leg.model, RemoteModel)

    async def revise(self, leg: Leg, options: TextOptions, answers: Sequence[Answer]) -> None:
        """Rewrite in place those of a leg's answers that a second model does better."""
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
            first = await self._retranslate(route[0], sentences, options)
            if len(route) == 1:
                return first
            texts, source = [s.text for s in sentences], normalise_code(route[0].direction.source)
            second_options = pivoting.second_leg_options(options, texts, source)
            second = await self._retranslate(route[1], [r.marked for r in first], second_options)
            return [
                replace(last, links=(), warnings=[*english.warnings, *last.warnings])
                for english, last in zip(first, second, strict=True)
            ]

        return SecondModel(route_name(route), translate)
