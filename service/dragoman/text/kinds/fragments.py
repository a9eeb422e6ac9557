"""The longer pieces of the patterns in the table of kinds."""

from dragoman.text.core.placeholders import APPLE_VARIABLE, braces

PROSE_IN_BRACES = r"\{[^\W\d_]++(?:,?\ [^\W\d_]++){3,}+[.!?]?\}"
# `%user` or `%#@files@`. After `%s` or `%d` a word is more likely text: "%sclick here%s".
NAMED_PERCENT = (
    rf"(?<!\w)%(?:(?![sd]|(?:hh|ll)[diux]\b)[a-z][a-z_]{{2,}}+(?![\w%])|{APPLE_VARIABLE})"
)
SEGMENT = r"[\w.@%+~*-]++"
WINDOWS_FOLDER = r"[\w.$()-]++(?:\ [A-Z(\d][\w.()-]*+){0,3}\\"
BBCODE_WITHOUT_WORDS = r"""(?i:\[(?P<verbatim>code|sourcecode|img|url|email|embed|youtube
    |video|noparse|php|html|latex)
    (?:(?<!url)(?<!email)[=\ ][^\[\]\n]{0,200}+)?\]
    (?:[^\[]|\[(?!/?(?P=verbatim)\b))*+\[/(?P=verbatim)\])"""
BBCODE = r"""\[(?:/[A-Za-z_\d]{0,20}|[A-Za-z]{1,20}=[^\[\]\n]{1,500}+)\]"""
BLANK = r"(?<!_)(?:_{3,}+|__(?=[/.:]__))(?:[/.:-]?_++)*+"
INTERVAL = r"(?:\{\d++(?:,\d++)*+\}|[\[\]](?:\d++|\*|-Inf),\ ?(?:\d++|\*|\+?Inf)[\[\]])"
TEX_BLOCK = r"""\$\$(?=[^$]{0,80}?[\\^_=+<>])[^$]++\$\$
    | \\\[(?=[^\[]{0,80}?[\\^_=](?!\]))(?:[^\\]|\\[^\[\]])++\\\]
    | \\begin\{(?P<environment>\w++\*?)\}(?:[^\\]|\\(?!(?:begin|end)\{(?P=environment)\}))*+
      \\end\{[\w*]++\}"""
# `\(this\)` may just be in brackets, and "$5 or $6" is no formula.
INLINE_TEX = rf"""\\\((?!\ ?[^\W\d_]{{3}}[\w\ ,.]*+\\\))(?:[^\\\n]|\\[^()\n])++\\\)
    | (?<![\w$])\$
      (?=[^\s$][^$\n]{{0,80}}?[\\^=] | \\ | [A-Za-z](?:_\w)?\$ | \d?[A-Za-z]{{1,3}}\ ?[-+<>(/*,])
      [^$\n]++(?<!\ )\$(?![\w{{(])
    | (?<![\w\\])\\(?:[a-z]{{2,}}+(?:{braces(3)})++ | (?![nrt])[a-z]{{2,}}+(?![\w\\]|\.\w))"""

# Only a tag with quoted attributes is sure enough to run over lines.
TAG_OVER_LINES = r"""<\w++(?:\s++[\w:-]++=(?:"[^"<>]{0,500}+"|'[^'<>]{0,500}+')){1,20}+\s*+/?>"""
TOKEN = r"[a-z\d][\w.:/#-]*+"  # not a label, which has a capital or a space
DATE_FIELD = r"""(?:Y{2}(?:Y{2})?|y{1,4}|M{1,5}|[Dd]{1,4}o?|E{1,6}|[Hh]{1,2}|m{1,2}|s{1,2}
    |S{1,3}|[Zz]{1,5}|[LlXxce]{1,4}|[AaTQGkKwW]|tt|jS|[FjYgiNnP])"""
TELLING_DATE_FIELD = r"""(?:YY|yy|MMM|EEE|ddd|LLL|(?i:MM\W++d|d\W++MM|h[:.]mm|mm:ss)|\bDD\b
    |jS\b|\b[gGhH]:i\b|\b[FM]\ [jd],)"""
