"""`dragoman review`: what no one has read in a project, its approval, and people's work as TMX."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dragoman.cli.console import show_error
from dragoman.cli.streams import STREAM, open_output, write_output
from dragoman.errors import DragomanError, InputError
from dragoman.text.core.content import readable

if TYPE_CHECKING:
    from dragoman.projects.review import Review, Reviewed
    from dragoman.projects.state import StateFile

logger = logging.getLogger("dragoman.projects")


def review(
    project: Annotated[
        Path, typer.Argument(help="The folder that holds .dragoman.json, or the state file.")
    ] = Path(),
    *,
    target: Annotated[
        str | None, typer.Option("--to", metavar="CODE", help="Only these languages: de,fr.")
    ] = None,
    approve: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE[:PLACE]", help="Approve what matches this pattern. Repeatable."),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write people's passages there, as TMX.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="List as JSON.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail if any is listed.")] = False,
) -> None:
    """List the passages of a project that no one has reviewed, or approve or export passages."""
    from dragoman.projects.outputs import STATE_NAME
    from dragoman.projects.state import StateFile, locked

    path = project / STATE_NAME if project.is_dir() else project
    if not path.is_file():
        raise InputError(f"there is no {path}; name the folder that a project's outputs share")
    failures: list[InputError] = []
    with locked(path) if approve else nullcontext():
        state = StateFile(path)
        if state.is_damaged:
            raise InputError(f"{path} cannot be read; translate the project to rebuild it")
        if approve:
            unused = _approve(_reviews(state, target, failures), approve)
            state.save()
            if unused:
                raise InputError(f"no passage matches {', '.join(unused)}")
        if export:
            _export(_reviews(state, target, failures), export)
        listed = 0 if approve or export else _list(_reviews(state, target, failures), as_json)
    if failures:
        raise DragomanError(f"files that could not be reviewed: {len(failures)}")
    if strict and listed:
        raise DragomanError(f"passages that await review: {listed}")


def _reviews(
    state: "StateFile", targets: str | None, failures: list[InputError]
) -> Iterator["Review"]:
    from dragoman.common.languages import standard_tag
    from dragoman.projects.review import Review

    wanted = {standard_tag(each) for each in targets.split(",")} if targets else None
    for record in {(e.output, e.is_shared and e.target): e for e in state.all_records()}.values():
        is_wanted = wanted is None or standard_tag(record.target) in wanted
        has_source = record.source and state.locate(record.source).exists()
        if not (is_wanted and record.passages and has_source):
            continue
        with ExitStack() as stack:
            try:
                found = Review(record, state, stack)
            except InputError as error:
                show_error(str(error))
                failures.append(error)
            else:
                yield found


def _list(reviews: Iterator["Review"], as_json: bool) -> int:
    rows = [
        {
            "file": str(each.output.path),
            "target": each.output.target,
            "place": passage.place,
            "by": passage.author.value,
            "source": readable(passage.unit.content),
            "translation": readable(passage.translation),
            "warnings": [{"code": w.code, "message": w.message} for w in passage.warnings],
        }
        for each in reviews
        for passage in each.passages()
        if passage.is_open
    ]
    lines = [json.dumps(rows, ensure_ascii=False, indent=2)] if as_json else _as_text(rows)
    write_output(STREAM, "".join(f"{line}\n" for line in lines))
    logger.info("Passages that await review: %d.", len(rows))
    return len(rows)


def _as_text(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    for row in rows:
        yield f"{row['file']}:{' '.join(row['place'].split())} ({row['by']})"
        yield from (f"    {row[side]}" for side in ("source", "translation"))
        yield from (f"    ! {each['message']} ({each['code']})" for each in row["warnings"])


def _approve(reviews: Iterator["Review"], patterns: Sequence[str]) -> list[str]:
    """Approve the open passages that match. Returns the patterns that match nothing."""
    unused, count = set(patterns), 0
    for each in reviews:
        chosen = []
        for passage in each.passages():
            matching = {p for p in patterns if _matches(each.output.path, passage, p)}
            unused -= matching
            chosen += [passage.unit] * bool(matching and passage.is_open)
        if chosen:
            each.approve(chosen)
            count += len(chosen)
    logger.info("Passages approved: %d.", count)
    return sorted(unused)


def _matches(path: Path, passage: "Reviewed", pattern: str) -> bool:
    from dragoman.projects.outputs import path_matches
    from dragoman.translating.files.exclusions import key_matches

    drive, rest = os.path.splitdrive(pattern)
    file, _, place = rest.partition(":")
    is_file = path_matches(path, [drive + file]) or Path(drive + file).resolve() == path.resolve()
    return is_file and key_matches(" ".join(passage.place.split()), [place or "*"])


def _export(reviews: Iterator["Review"], path: Path) -> None:
    from dragoman.translating.memory.tmx import write_tmx

    entries = dict.fromkeys(entry for each in reviews for entry in each.entries())
    with open_output(path) as stream:
        stream.writelines(write_tmx(entries))
    logger.info("Entries exported: %d.", len(entries))
