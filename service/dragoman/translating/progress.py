"""Adds up the progress of a request's parts: its source languages and their legs."""

from collections.abc import Callable

OnProgress = Callable[[int, int], None]  # how much is done, and how much there is


class Progress:
    def __init__(self, report: OnProgress | None) -> None:
        self._report = report
        self._parts: list[tuple[int, int]] = []

    def part(self) -> OnProgress | None:
        if (report := self._report) is None:
            return None
        number = len(self._parts)
        self._parts.append((0, 0))

        def update(done: int, total: int) -> None:
            self._parts[number] = done, total
            report(sum(done for done, _ in self._parts), sum(total for _, total in self._parts))

        return update
