"""Takes glyphs and shapes out of a page's streams, and leaves every other byte as it is."""

import hashlib
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pypdf.generic import IndirectObject

from dragoman.formats.pdf.content.page import Page, Path, Show, Stream
from dragoman.formats.pdf.geometry import inverse
from dragoman.formats.pdf.objects import dictionary, entry
from dragoman.formats.pdf.writing.canvas import numbers, unused_name
from dragoman.formats.pdf.writing.output import Output, new_stream

_Edit = tuple[int, int, str]
_PLAIN_TEXT = "0 Tc 0 Tw 100 Tz 0 Ts 0 Tr"


@dataclass
class Removal:
    """What goes from one page."""

    glyphs: set[int] = field(default_factory=set)
    paths: list[Path] = field(default_factory=list)
    mcids: set[int] = field(default_factory=set)  # that the new text takes over
    # Operators that go where the glyph with this number was drawn, and not on top of the page.
    replacements: list[tuple[int, str]] = field(default_factory=list)


class Remover:
    """A form is copied for each use that changes it, since other pages may draw it too."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._forms: dict[bytes, IndirectObject] = {}

    def remove(self, page: Page, removal: Removal) -> tuple[bytes, dict[str, Any]]:
        """The page's content, which leaves the graphics state as it found it, and its resources."""
        edits: dict[Stream, list[_Edit]] = {stream: [] for stream in page.streams}
        for path in set(removal.paths):
            edits[page.streams[path.stream]].append((path.start, path.end, ""))
        serials = sorted(removal.glyphs)
        shows = [(show, stream) for stream in page.streams for show in stream.shows]
        is_removing = False
        for show, stream in sorted(shows, key=lambda each: each[0].glyphs.start):
            operator, is_removing = _without(show, removal.glyphs, is_removing)
            edits[stream] += [(show.start, show.end, operator)] if operator else []
        for stream in page.streams:
            edits[stream] += _untagged(stream, serials, removal.mcids)
        own = page.streams[0]
        edits[own] += [(start, end, "") for start, end in own.surplus]
        on_top = []
        for serial, operators in removal.replacements:
            if (index := bisect_left(page.pauses, (serial + 1,))) == len(page.pauses):
                on_top.append(operators.encode("latin-1"))
                continue
            _, offset, matrix = page.pauses[index]
            undo = " ".join(f"{each:.9f}" for each in inverse(matrix))
            edits[own].append((offset, offset, f"q {undo} cm {_PLAIN_TEXT}\n{operators}\nQ"))
        data, resources = self._rewrite(own, edits) or (own.data, dict(dictionary(own.resources)))
        return b"\n".join([b"q", data, *own.unclosed, b"Q", *on_top]), resources

    def _rewrite(
        self, stream: Stream, edits: dict[Stream, list[_Edit]]
    ) -> tuple[bytes, dict[str, Any]] | None:
        old = dictionary(entry(stream.resources, "/XObject"))
        drawn: dict[str, Any] = {}  # only these, so that no form with the old text is kept
        for call in stream.calls:
            rewritten = call.form and self._rewrite(call.form, edits)
            if call.form and rewritten:
                drawn[name := unused_name(old, drawn)] = self._form(call.form, *rewritten)
                edits[stream].append((call.start, call.end, f"{name} Do"))
            else:
                names = [call.name, *(_inherited_names(call.form) if call.form else ())]
                drawn |= {name: old.get(name) for name in names if name in old}
        if not edits[stream]:
            return None
        parts, position = [], 0
        for start, end, operator in sorted(edits[stream]):
            if start >= position:
                parts += [stream.data[position:start], f"\n{operator}\n".encode("latin-1")]
                position = end
        data = b"".join([*parts, stream.data[position:]])
        return data, {**dictionary(stream.resources), "/XObject": drawn}

    def _form(self, form: Stream, data: bytes, resources: dict[str, Any]) -> IndirectObject:
        key = hashlib.sha256(repr((form.form, resources)).encode() + data).digest()
        if key not in self._forms:
            entries = {**dictionary(form.form), "/Resources": resources}
            self._forms[key] = self._output.add(new_stream(data, entries))
        return self._forms[key]


def _inherited_names(form: Stream) -> Iterator[str]:
    """What a form draws from its caller's resources, if it has none of its own."""
    for call in form.calls if form.inherits else ():
        yield call.name
        yield from _inherited_names(call.form) if call.form else ()


def _without(show: Show, glyphs: Collection[int], is_removing: bool) -> tuple[str, bool]:
    """The operator with a move of the pen in place of each removed glyph; "" if it has none.

    White space goes with the glyph before it.
    """
    serials = iter(show.glyphs)
    parts: list[str] = []
    move, has_changed = 0.0, False
    for element in show.elements:
        if not isinstance(element, bytes):
            move += element
            continue
        for code, text, width in show.font.decode(element):
            is_removing = next(serials) in glyphs or (is_removing and text.isspace())
            if is_removing:
                move -= 1000 * (width + show.character_spacing + show.word_spacing * (code == b" "))
                has_changed = True
            else:
                parts.append(f"{numbers(move) if move else ''}<{code.hex()}>")
                move = 0.0
    kept = "".join(parts).replace("><", "")
    return f"{show.prelude}[{kept}{numbers(move)}]TJ" * has_changed, is_removing


def _untagged(stream: Stream, serials: Sequence[int], moved: Collection[int]) -> Iterator[_Edit]:
    """Marked content loses its spelling of the old text, and an identifier that has moved."""
    for sequence in stream.sequences:
        if bisect_left(serials, sequence.first) < bisect_left(serials, sequence.stop):
            keeps_mcid = sequence.mcid is not None and sequence.mcid not in moved
            opening = f"/Span <</MCID {sequence.mcid}>> BDC" if keeps_mcid else "/Span BMC"
            yield sequence.start, sequence.end, opening
