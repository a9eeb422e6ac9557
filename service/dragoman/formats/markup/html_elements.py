"""What the HTML standard says of each element: how it is laid out, and what ends it."""

from dragoman.formats.markup.tokeniser import Token
from dragoman.formats.markup.tree import Display


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


INLINE = _names(
    "abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark math nobr q ruby s "
    "samp small span strike strong sub sup svg time tt u var"
)
_CONTROLS = _names("a button label")
BLOCKS = _names(
    "address article aside audio base blockquote body canvas caption center col colgroup dd "
    "details dialog div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header "
    "hgroup hr html iframe legend li link main menu meta nav noscript object ol optgroup option p "
    "pre script search section source style summary table tbody td template textarea tfoot th "
    "thead title tr track ul video"
)
VOID = _names("area base br col embed hr img input link meta param source track wbr")
RAW_TEXT = _names("script style textarea title xmp")
CODE = _names("code kbd math pre rp rt samp script style svg textarea tt var xmp")

# A start tag ends an open element of the first set, unless one of the second lies between them.
_CELL = (_names("td th"), _names("table"))
_SECTION = (_names("tbody thead tfoot"), _names("table"))
_DEFINITION = (_names("dd dt"), _names("dl"))
PARAGRAPH = (_names("p"), _names("button caption object td template th"))
ENDING_A_PARAGRAPH = _names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre "
    "search section summary table ul xmp"
)
IMPLIED_ENDS = {
    "li": (_names("li"), _names("ul ol menu")),
    "tr": (_names("tr"), _names("table")),
    "option": (_names("option"), _names("select")),
    "optgroup": (_names("optgroup"), _names("select")),
    "a": (_names("a"), BLOCKS),
    **dict.fromkeys(_CELL[0], _CELL),
    **dict.fromkeys(_SECTION[0], _SECTION),
    **dict.fromkeys(_DEFINITION[0], _DEFINITION),
}

_READ_ANYWHERE = _names(
    "alt title placeholder aria-label aria-description aria-placeholder aria-roledescription "
    "aria-valuetext"
)
_READ_ON = {"label": _names("optgroup option track tab tabitem"), "abbr": _names("th")}
_BUTTON_TYPES = _names("button reset submit")
_READ_METADATA = _names(
    "description keywords og:title og:description og:image:alt twitter:title twitter:description "
    "twitter:image:alt"
)


DISPLAYS = {
    **dict.fromkeys(INLINE, Display.INLINE),
    **dict.fromkeys(_CONTROLS, Display.CONTROL),
    **dict.fromkeys(BLOCKS, Display.BLOCK),
}


def is_read_by_people(tag: Token, attribute: str) -> bool:
    if (tag.name, attribute) == ("input", "value"):
        return tag.value("type").lower() in _BUTTON_TYPES
    if (tag.name, attribute) == ("meta", "content"):
        return (tag.value("name") or tag.value("property")).lower() in _READ_METADATA
    return attribute in _READ_ANYWHERE or tag.name in _READ_ON.get(attribute, ())
