"""The order in which waiting sentences get their turn."""

import heapq
from collections.abc import Sequence
from itertools import count

from dragoman.engine.backend import Capacity
from dragoman.engine.jobs import Job

_LOOK_AHEAD = 16  # how far beyond a full admission to look for sentences of similar length


class WaitingLine:
    """Fair between requests, and within that, sentences of similar length go together.

    A request's sentences draw consecutive tickets from the one being served, so requests take turns
    and a new one never waits for the whole of an old one. The lowest ticket always goes first,
    which is why nothing starves.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, Job]] = []  # ticket, then order of arrival
        self._arrivals = count()
        self._now_serving = 0

    def __len__(self) -> int:
        return len(self._heap)

    def first(self) -> Job:
        return self._heap[0][-1]

    def add(self, request: Sequence[Job]) -> None:
        """Longest first, so that a request does not end with one long sentence running alone."""
        by_length = sorted(request, key=lambda job: -len(job.source.tokens))
        for ticket, job in enumerate(by_length, start=self._now_serving + 1):
            heapq.heappush(self._heap, (ticket, next(self._arrivals), job))

    def take(self, room: Capacity, most: int) -> list[Job]:
        """The first in line, and as many of similar length as fit. Nothing overtakes the first."""
        if not self._heap or most < 1 or not fits(self.first(), room):
            return []
        most = min(most, room.slots)
        front = [heapq.heappop(self._heap) for _ in range(min(len(self), most + _LOOK_AHEAD))]
        self._now_serving = max(self._now_serving, front[0][0])
        length = len(front[0][-1].source.tokens)

        taken: list[Job] = []
        for entry in sorted(front, key=lambda entry: abs(len(entry[-1].source.tokens) - length)):
            job = entry[-1]
            tokens = len(job.source.tokens) * job.slots
            if not taken or (
                len(taken) < most and fits(job, room) and tokens <= room.encoder_tokens
            ):
                taken.append(job)
                room = Capacity(
                    room.rows - job.rows, room.slots - job.slots, room.encoder_tokens - tokens
                )
            else:
                heapq.heappush(self._heap, entry)
        return taken

    def drop_cancelled(self) -> None:
        self._heap = [entry for entry in self._heap if not entry[-1].future.cancelled()]
        heapq.heapify(self._heap)

    def clear(self) -> list[Job]:
        jobs, self._heap = [entry[-1] for entry in self._heap], []
        return jobs


def fits(job: Job, room: Capacity) -> bool:
    return job.rows <= room.rows and job.slots <= room.slots
