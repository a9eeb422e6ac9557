"""Follows a page's operators as a viewer would, and notes what they draw."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from pypdf import PdfReader
from pypdf.generic import ByteStringObject, StreamObject, TextStringObject, create_string_object

from dragoman.errors import InputError
from dragoman.formats.pdf import limits, objects
from dragoman.formats.pdf.content.graphics import Outline, State
from dragoman.formats.pdf.content.operators import operators
from dragoman.formats.pdf.content.page import Call, Drawing, MarkedContent, Page, Path, Stream
from dragoman.formats.pdf.content.source_fonts import SourceFont
from dragoman.formats.pdf.content.text_showing import PARAMETERS, POSITIONING, SHOWING, Pen
from dragoman.formats.pdf.geometry import Box, multiply, to_matrix
from dragoman.formats.pdf.objects import Resource, array, dictionary, entry, rectangle

_BUILDING = frozenset((b"m", b"l", b"c", b"v", b"y", b"h", b"re"))
_FILLING = (b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*")
_STROKING = (b"S", b"s", b"B", b"B*", b"b", b"b*")
_PAINTING = frozenset((*_FILLING, *_STROKING, b"n"))
_COLOURING = frozenset((b"g", b"rg", b"k", b"cs", b"sc", b"scn"))
_UNIT_SQUARE = Box(0, 0, 1, 1)
_LETTER = Box(0, 0, 612, 792)
_LONGEST_PATH = 1000  # bytes of a shape that may move with the text
_STEPS_IN_A_STREAM, _STEPS_IN_A_SHAPE = 50, 30
_DASH = 3.0  # points that a dash is high at most, and that it lies from the next
_FONTS_KEPT = 256


class PageReader:
    """Reads the pages of one file, in any order and as often as is needed."""

    def __init__(self, reader: PdfReader) -> None:
        self.reader = reader
        off = array(entry(reader.root_object, "/OCProperties", "/D", "/OFF"))
        self._hidden_layers = set(map(Resource.of, off))
        self._font = lru_cache(_FONTS_KEPT)(lambda resource: SourceFont(resource.value))
        self._latest: Page | None = None

    def read(self, number: int) -> Page:
        if not self._latest or self._latest.number != number:
            self._latest = self._interpret(number)
        return self._latest

    def _interpret(self, number: int) -> Page:
        source = self.reader.pages[number - 1]
        media = rectangle(source.get("/MediaBox")) or _LETTER
        page = Page(number, media.clipped(rectangle(source.get("/CropBox")) or media))
        interpreter = _Interpreter(page, self._font, self._hidden_layers)
        data = b"\n".join(map(interpreter.load, content_streams(source)))
        interpreter.run(Stream(data, source.get("/Resources")), State(page.box), _Context(), 0)
        return page


def content_streams(page: Any) -> list[Any]:
    return array(page.get("/Contents")) or [page.get("/Contents")]


class _Context(NamedTuple):
    """What the marked content around an operator says of it."""

    mcid: int | None = None
    layer: Resource | None = None
    is_hidden: bool = False
    sequence: MarkedContent | None = None


class _Interpreter:
    def __init__(
        self, page: Page, font: Callable[[Resource], SourceFont], hidden_layers: set[Resource]
    ) -> None:
        self._page = page
        self._font = font
        self._hidden_layers = hidden_layers
        self._pen = Pen(page)
        self._loaded: dict[str, bytes] = {}
        self._open_forms: list[Any] = []

    def load(self, value: Any) -> bytes:
        if (data := self._loaded.get(key := repr(value))) is None:
            data = self._loaded[key] = objects.stream_data(value)
        page = self._page
        page.bytes_read += len(data)
        limits.check(page.bytes_read, limits.MOST_PAGE_BYTES, "bytes of drawing", page.number)
        limits.take_steps(_STEPS_IN_A_STREAM)
        return data

    def run(self, stream: Stream, state: State, context: _Context, depth: int) -> None:
        limits.check(depth, limits.MOST_NESTED_FORMS, "nested forms", self._page.number)
        index = len(self._page.streams)
        self._page.streams.append(stream)
        states, contexts = [state], [context]
        outline: Outline | None = None
        is_in_text = False
        for operation in operators(stream.data):
            operator, operands, start, end = operation
            state, context = states[-1], contexts[-1]
            try:
                if operator in SHOWING:
                    if show := self._pen.show(operation, state, *context[:3]):
                        stream.shows.append(show)
                elif operator in POSITIONING:
                    is_in_text |= operator == b"BT"
                    self._pen.move(operator, operands, state)
                elif operator == b"ET":
                    is_in_text = False
                elif operator in _BUILDING:
                    outline = outline or Outline(start)
                    outline.add(operator, operands, state.matrix)
                elif operator in (b"W", b"W*") and outline:
                    outline.clips = True
                elif operator in _PAINTING and outline:
                    finished, outline = outline, None
                    self._paint(finished, operator, state, context, (index, end))
                elif operator == b"q":
                    states.append(state.copy())
                elif operator == b"Q" and len(states) > 1:
                    states.pop()
                elif operator == b"Q":
                    stream.surplus.append((start, end))
                elif operator in (b"BMC", b"BDC"):
                    contexts.append(context._replace(sequence=None))
                    contexts[-1] = self._marked(stream, operation, contexts[-1])
                elif operator == b"EMC" and len(contexts) > 1:
                    if sequence := contexts.pop().sequence:
                        sequence.stop = self._pen.serial
                        self._pen.spell(sequence)
                elif operator == b"Do":
                    form = self._draw(stream, operands[0], state, context, depth)
                    stream.calls.append(Call(start, end, operands[0], form))
                elif operator in (b"ID", b"sh"):
                    box = _UNIT_SQUARE.transformed(state.matrix)
                    self._add_picture(box if operator == b"ID" else state.clip, state, False)
                else:
                    self._set(operator, operands, state, stream.resources)
                if not (depth or is_in_text) and operator in (b"ET", b"Do"):
                    self._pause(end, state)
            except InputError:
                raise
            except (ValueError, TypeError, IndexError, OverflowError):
                continue  # viewers skip an operator whose operands are wrong
        stream.unclosed = [b"ET"] * is_in_text + [b"EMC"] * len(contexts[1:])
        stream.unclosed += [b"Q"] * len(states[1:])

    def _pause(self, offset: int, state: State) -> None:
        pauses, serial = self._page.pauses, self._pen.serial
        if not pauses or pauses[-1][0] < serial:
            pauses.append((serial, offset, state.matrix))

    def _set(self, operator: bytes, operands: list[Any], state: State, resources: Any) -> None:
        if operator == b"Tf":
            value = dictionary(entry(resources, "/Font")).get(operands[0])
            state.font = self._font(Resource.of(value)) if dictionary(value) else None
            state.size = float(operands[1])
        elif operator == b"cm":
            state.matrix = multiply(to_matrix(operands), state.matrix)
        elif operator.lower() in _COLOURING:
            state.set_colour(operator, operands, resources)
        elif operator in PARAMETERS:
            setattr(state, PARAMETERS[operator], float(operands[0]))
        elif operator == b"Tz":
            state.stretch = operands[0] / 100
        elif operator == b"Tr":
            state.mode = int(operands[0])
        elif operator == b"w":
            state.line_width = float(operands[0])
        elif operator == b"gs":
            state.set_parameters(entry(resources, "/ExtGState", operands[0]), self._font)

    def _paint(
        self,
        outline: Outline,
        operator: bytes,
        state: State,
        within: _Context,
        end: tuple[int, int],
    ) -> None:
        if operator != b"n" and not within.is_hidden:
            if operator in (b"s", b"b", b"b*"):
                outline.add(b"h", [], state.matrix)
            (stream, stop), path = end, None
            if stop - outline.start <= _LONGEST_PATH and not outline.clips:
                data = self._page.streams[stream].data[outline.start : stop]
                path = Path(stream, outline.start, stop, data, state.matrix)
            paint = state.paint(operator in _FILLING, operator in _STROKING, within.layer)
            self._add(*outline.drawings(state, paint, self._pen.serial, path))
        outline.clip(state)

    def _marked(
        self, stream: Stream, operation: tuple[bytes, list[Any], int, int], context: _Context
    ) -> _Context:
        _, (tag, *rest), start, end = operation
        if rest and isinstance(rest[0], str):
            named = dictionary(entry(stream.resources, "/Properties")).get(rest[0])
            if tag == "/OC":
                return self._in_layer(named, context)
            properties = {key: entry(named, key) for key in dictionary(named)}
        else:
            properties = dict(zip(rest[0][::2], rest[0][1::2], strict=False)) if rest else {}
        sequence = MarkedContent(start, end, self._pen.serial)
        if stream.form is None and isinstance(mcid := properties.get("/MCID"), int | float):
            sequence.mcid = int(mcid)
            context = context._replace(mcid=sequence.mcid)
        if isinstance(spelt := properties.get("/ActualText"), str | bytes):
            text = create_string_object(spelt)
            is_text = isinstance(text, TextStringObject) and not isinstance(text, ByteStringObject)
            sequence.actual_text = str(text) if is_text else None
        if sequence.mcid is None and "/ActualText" not in properties:
            return context
        stream.sequences.append(sequence)
        return context._replace(sequence=sequence)

    def _in_layer(self, value: Any, context: _Context) -> _Context:
        if value is None:
            return context
        layer = Resource.of(value)
        is_hidden = context.is_hidden or layer in self._hidden_layers
        return context._replace(layer=layer, is_hidden=is_hidden)

    def _draw(
        self, caller: Stream, name: str, state: State, context: _Context, depth: int
    ) -> Stream | None:
        reference = dictionary(entry(caller.resources, "/XObject")).get(name)
        value = objects.resolved(reference)
        if not isinstance(value, StreamObject) or reference in self._open_forms:
            return None
        context = self._in_layer(value.get("/OC"), context)
        if entry(value, "/Subtype") != "/Form":
            has_holes = not value.keys().isdisjoint(("/SMask", "/Mask", "/SMaskInData"))
            has_holes |= getattr(entry(value, "/ImageMask"), "value", False)
            is_slanted = any(state.matrix[1:3]) and (state.matrix[0] or state.matrix[3])
            if not context.is_hidden:
                box = _UNIT_SQUARE.transformed(state.matrix)
                self._add_picture(box, state, not (has_holes or is_slanted))
            return None
        state = state.copy()
        state.matrix = multiply(objects.matrix(value.get("/Matrix")), state.matrix)
        if bounds := rectangle(value.get("/BBox")):
            state.clip = state.clip.clipped(bounds.transformed(state.matrix))
        if "/Group" in value:
            state.group_opacity, state.opacity = state.group_opacity * state.opacity, 1.0
            state.is_clip_a_box &= not (state.is_blended or state.is_masked)
        resources = value.get("/Resources", caller.resources)
        form = Stream(self.load(reference), resources, reference, "/Resources" not in value)
        self._open_forms.append(reference)
        self.run(form, state, context, depth + 1)
        self._open_forms.pop()
        return form

    def _add_picture(self, box: Box, state: State, is_solid: bool) -> None:
        if not box.touches(state.clip):
            return
        box, last = box.clipped(state.clip), next(reversed(self._page.drawings), None)
        if last and not last.paint and abs(box.left - last.box.right) < _DASH:
            left, bottom, right, top = last.box
            if (bottom, top) == (box.bottom, box.top) and top - bottom < _DASH:
                last.box = Box(left, bottom, max(right, box.right), top)  # a rule, dash by dash
                return
        self._add(Drawing(box, self._pen.serial, None, is_solid and state.hides_what_is_under))

    def _add(self, *drawings: Drawing) -> None:
        page = self._page
        page.drawings += drawings
        limits.take_steps(_STEPS_IN_A_SHAPE * max(len(drawings), 1))
        limits.check(len(page.drawings), limits.MOST_PAGE_SHAPES, "shapes", page.number)
