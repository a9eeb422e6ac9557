"""The table of the kinds of text that are not prose. A new kind is one row.

`python -m benchmarks.quality.false_alarms` shows what each row finds in prose and in catalogues.
Each pattern takes linear time: it is bounded, or it starts only where a run of its own characters
starts, or it stops at the next place where it could start again.
"""

from dragoman.text.core.marked import Kind
from dragoman.text.core.placeholders import PRINTF_ARGUMENT, PRINTF_CONVERSION, braces
from dragoman.text.kinds import calendar, clock, codes, money, people, quantities
from dragoman.text.kinds.fragments import (
    BBCODE,
    BBCODE_WITHOUT_WORDS,
    BLANK,
    DATE_FIELD,
    INLINE_TEX,
    INTERVAL,
    NAMED_PERCENT,
    PROSE_IN_BRACES,
    SEGMENT,
    TAG_OVER_LINES,
    TELLING_DATE_FIELD,
    TEX_BLOCK,
    TOKEN,
    WINDOWS_FOLDER,
)
from dragoman.text.kinds.row import Figure, Label, Named, Scope, Syntax, Trait

KINDS = (
    # Told by their look. At one position, the first that matches wins.
    Syntax(
        "code",
        Kind.HIDDEN,
        r"(?<!`)(?:```[^`\n]++```|``[^\n]{1,500}?``|`[^`\n]++`)",
        Trait.VERBATIM,
    ),
    Syntax(
        "leader",
        Kind.BARRIER,
        r"""\.{5,}+ | (?<!,)\.{3,4}+(?=\ ?[$£€]?\d[\d.,]*+\ ?\Z) | \.(?:\ \.){4,}+
        | […·]{3,}+\.*+ | (?<!-)-{4,}+(?![->])
        | (?<!\S)(?:[-_*](?:\ [-_*]){3,}+|={4,}+|\*{5,}+)(?=\ )
        | [☐☑☒□○◯] | (?<!\S)(?:\[[\ xX]\]|\(\ \))(?=\ \w)""",
    ),
    # A blank after a label parts the line. One that the sentence goes on after is a word of it.
    Syntax(
        "gap",
        Kind.HIDDEN,
        rf"{BLANK}(?=[,;.)]|\ [a-zà-ÿа-я]) | \b(?:19|20)\d?__++(?!\w)",
        Trait.VERBATIM,
    ),
    Syntax("blank", Kind.BARRIER, BLANK, Trait.VERBATIM),
    Syntax("tex", Kind.HIDDEN, f"{TEX_BLOCK} | {INLINE_TEX}", Trait.VERBATIM),
    Syntax(
        "shortcode",
        Kind.HIDDEN,
        r"""\[[a-z][\w-]{0,40}+(?=[^\[\]\n=]{0,80}+=)
        (?:\ [\w-]++(?:=(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|[^\s\[\]]++))?){1,30}+\ ?/?\]
        | \[[a-z]++(?:-[a-z\d]++){2,}+\](?![(\[]) | \[[a-z][\w-]{0,40}+\ ?/\]""",
        Trait.ORDERED,
    ),
    # Between the forms of a plural in Laravel and vue-i18n, with the numbers that choose them.
    Syntax(
        "bar",
        Kind.BARRIER,
        rf"""\|\ ?{INTERVAL}
        | \A(?:\{{\d++\}}(?=[^|]*+\|\ ?{INTERVAL})|(?!\{{){INTERVAL}(?=[^|]*+\|))
        | (?<=[\w.!?)}}])\|(?=[\w{{:%])(?=(?:[^()\[\]<>]|\([^()]{{0,40}}\)){{2,300}}+\Z)""",
    ),
    Syntax(
        "shortcut",
        Kind.NAME,
        r"""(?<!\w)(?:(?:Ctrl|Alt|Shift|Cmd|Command|CmdOrCtrl|Meta|Option|Strg|Win)\ ?\+\ ?){1,4}+
        (?:\w++|[-+=,./\[\]])(?:\+\w++)*+""",
    ),
    Syntax("fraction", Kind.NAME, r"(?<![\w/.,])(?!24/7)\d\d?/(?:\d\d?|[12]\d{3})(?![\w/]|[.,]\d)"),
    Syntax("bbcode", Kind.HIDDEN, f"{BBCODE_WITHOUT_WORDS} | {BBCODE}", Trait.ORDERED),
    Syntax("keys", Kind.HIDDEN, r"""(?<![\w+])\+\+(?:(?:[\w-]++|"[^"\n]{1,40}")\+)++\+"""),
    Syntax(
        "logic",
        Kind.BARRIER,
        r"""\{%(?:[^%{\n]|%(?!\})|\{(?!%))*+%\} | \{\#(?:[^\#{\n])*+\#\}
        | \{\{~?\ ?(?:[\#/^!]|else\b|end\b|if\ |range\ )[^{}\n]*+\}\}
        | <%(?![=-])[^<\n]{0,500}?%> | <br\ ?/?> | </?(?:p|div|li|ul|ol|tr|td|h\d)>(?!\ [a-z])
        | (?<!\\)(?:\\[nrt])++(?![a-z]++\\) | (?<!\S)(?:\|++|[•·])(?=\ ) | \x1b\[[\d;]{0,20}[A-Za-z]
        | \[![A-Za-z][\w\ |-]{0,60}+\][+-]?
        | \[(?:\*|br|hr)\] | ^:::++\ ?[a-z][\w-]*+ | ^(?:!!!|\?\?\?\+?)\ [a-z]++(?=\ "|$)""",
        Trait.ORDERED | Trait.VERBATIM,
    ),
    Syntax(
        "variable",
        Kind.HIDDEN,
        rf"{NAMED_PERCENT} | \$t\([^()\n]++\) | \*\|[\w:]++\|\*",
        Trait.VERBATIM,
    ),
    Syntax(
        "positional",
        Kind.HIDDEN,
        rf"""(?<!\d)%(?![A-Za-z_]\w++%(?![a-zA-Z])|\d++\$){PRINTF_CONVERSION}
        | \{{(?:[:!][^{{}}\n]{{0,30}})?\}}""",
        Trait.ORDERED | Trait.VERBATIM,
    ),
    Syntax(
        "placeholder",
        Kind.HIDDEN,
        rf"""%{PRINTF_ARGUMENT}{PRINTF_CONVERSION}
        | %[A-Za-z_]\w*+% | %% | (?<!\d)%L?\d{{1,2}}(?!\d)
        | [$%\#@]?(?!{PROSE_IN_BRACES}){braces(5)}
        | \$\([^()\n]++\) | (?<![A-Z])\$[A-Za-z_]\w*+(?:\.[a-z_]\w*+)*+\$?
        | <[%?][^<\n]{{0,500}}?[%?]> | \[\[[^\[\]\n]++\]\] | \[(?=\^|\w*?[_\d])\^?\w{{1,60}}\]
        | &[\#\w]\w{{1,31}}; | (?<![A-Z])\$\d(?!\w|[.,]\d|\ [mbt]r?illion)""",
        Trait.VERBATIM,
    ),
    Syntax(
        "tag",
        Kind.HIDDEN,
        rf"</> | </?\w[\w:.-]*+(?:[\ =][^<>\n]{{0,500}}+)?/?(?<!\ )> | {TAG_OVER_LINES}",
        Trait.ORDERED,
    ),
    Syntax(
        "url",
        Kind.HIDDEN,
        r"""(?<![a-zA-Z0-9])(?:[a-zA-Z][a-zA-Z0-9+]{1,20}://|www\.|mailto:|tel:(?=[+\d]))
        [^\s<>"“”«»\ufffc\u3000-\u303f\uff00-\uff20]++""",
        Trait.OPEN_ENDED,
    ),
    Syntax(
        "citation",
        Kind.HIDDEN,
        r"""(?<![\w.,/])(?:(?i:doi:\ ?)?10\.\d{4,9}+(?:\.\d++)*+/(?!\d\d?\.\d++(?![./-]?\w))
          | (?i:arxiv|hdl):\ ?(?=[\w./-]{0,30}\d) | urn:(?=[\w-]++:))
        [^\s<>"“”«»\ufffc\u3000-\u303f\uff00-\uff20]++""",
        Trait.OPEN_ENDED,
    ),
    Syntax(
        "email", Kind.HIDDEN, r"(?<![\w.+%'-])\w[\w.+%'-]*+@[\w-]++(?:\.[\w-]++)++", Trait.VERBATIM
    ),
    Syntax(
        "path",
        Kind.HIDDEN,
        rf"""(?<![\w\\])(?:[A-Za-z]:|\\|\.{{1,2}})\\(?:{WINDOWS_FOLDER})*+[\w.$*-]*+
        | (?<![\w/.~)%*-])(?:~|\.{{1,2}})?(?:/{SEGMENT})++/?(?:\?[\w=&%.-]++)?
        | (?<![\w.\\-])[\w.-]{{2,}}+(?:\\(?![nrt](?![a-z]++[.\\]))[\w.-]++)++""",
        Trait.OPEN_ENDED,
    ),
    Syntax("mention", Kind.HIDDEN, r"(?<![\w@])@\w++(?:[./-]\w++)*+(?:@\w++(?:[.-]\w++)++)?"),
    Syntax("hashtag", Kind.HIDDEN, r"(?<![\w&\#])\#(?!\d++\b)\w++(?:-\w++)*+"),
    Syntax(
        "emoticon",
        Kind.DECORATION,
        r"""(?<![\w:])(?::(?:[a-z][\w+-]{0,60}|[+-]1|100):)++(?!\w)
        | (?<!\S)(?:[:;]-?[()DPp/]|<3|\^_*+\^|¯\\_\(ツ\)_/¯)(?![^\s.,!?])
        | [\d\#*]\ufe0f?\u20e3""",
        Trait.VERBATIM,
    ),
    Syntax(
        "option",
        Kind.HIDDEN,
        r"""(?<![^\s("'|])(?:--[a-z][\w-]*+(?:=[^\s,;)]++)? | :[a-z_]\w++)
        | (?<=\w\ )-[a-zA-Z]{1,3}(?![\w'’]) | (?<!\w)[A-Za-z_]\w*+=[^\s,;)=]++""",
        Trait.OPEN_ENDED,
    ),
    Syntax(
        "file",
        Kind.NAME,
        rf"""(?<![\w./@-])(?:
            (?:[\w-]++/)*+[\w-]{{2,}}+(?:\.[a-z][a-z\d_]\w*+|\.[ch]\b|\.\d++(?=\.[a-z]))++
                (?:\(\)|(?::\d++)?(?:/{SEGMENT})*+/?(?:\?[\w=&%.-]++)?)
          | [a-z][\w-]*+(?:/[\w-]++){{2,}}+/? | \.[a-zA-Z]{{2,}}+\b(?<!\.\.) )""",
        Trait.OPEN_ENDED,
    ),
    Syntax(
        "identifier",
        Kind.NAME,
        r"""(?<!\w)(?![^\W_]*+___)(?:
            \w++(?:(?:::|->)\w++)++(?:\(\))? | \w++\(\) | (?=[^\W_]*+_)(?=_*+[^\W_])\w++
          | \w++(?:[~^]\w++[~^]\w*+)++
          | [A-Z](?:\+\+|\#)
          | (?<![\d.])v?\d++(?:\.\d++){2,}+(?:/\d++)?(?:[-+:]\w++(?:\.\w++)*+)?
          | \+\d(?:[\ ().-]{0,2}\d){6,16} | \d{7,}+(?![\w.,]\d)(?!\w)
          | (?<!-)(?=[\dA-Za-z-]{0,60}?\d)(?:[\da-f]{8}(?:-[\da-f]{4,12}){4}
              | \d{5}-\d{3,4}
              | \d++(?:-\d++){2,}+(?:T[\d:.]++Z?)? | [A-Z]{2,}+(?:-[A-Z\d]++)++)(?!\w)
          | (?=[A-Za-z]++\d|\d++[A-Za-z]++\d)[A-Za-z\d]++(?:\.\d++)*+
          | [a-z]++[A-Z][A-Za-z]++ | [A-Z][a-z]++[A-Z][a-z][A-Za-z]*+ )""",
    ),
    Syntax("operator", Kind.NAME, r"(?<!\S)(?:[=+*\#@_|]++|[-=]>|<[-=]|[!>]=|&&)(?!\S)"),
    Syntax("blob", Kind.HIDDEN, r"(?<![A-Za-z\d])[A-Za-z\d]{64,}+"),
    # Values that are written for the target. They win over a syntax within them.
    Figure("date", clock.date_look, clock.write_date),
    Figure("amount", money.look, money.write),
    Figure("time", clock.time_look, clock.write_time),
    Figure("inches", quantities.inches_look, quantities.write_inches),
    Figure("currency", money.code_look, money.write_code, Scope.CAPITALS),
    Figure("quantity", quantities.look, quantities.write, Scope.CELL),
    Figure("weekday or month", calendar.look, calendar.write, Scope.SHORT),
    Figure("lone code", codes.code_look, codes.write_code, Scope.SHORT),
    Figure("number sign", codes.number_sign_look, codes.write_number_sign, Scope.SHORT),
    Figure("own name", codes.own_name_look, codes.write_own_name, Scope.SHORT),
    Figure("person", people.look, people.write, Scope.SHORT),
    # Told by what their file calls them.
    Named("number", Label.KEY, "", r"[-+¤]?[\d.,\#]++%?"),  # or its pattern: "#,##0.00"
    Named("switch", Label.KEY, "", r"true|false|ltr|rtl|default:(?:LTR|RTL)"),
    Named(
        "date pattern",
        Label.KEY,
        "",
        rf"""(?=.{{0,60}}?{TELLING_DATE_FIELD})(?=.{{2,80}}\Z)
        (?:(?>{DATE_FIELD})|'[^']*+'|\[[^\]]*+\]|[\W年月日時分년월일])++""",
    ),
    # As Swing's KeyStroke spells one: "control shift S".
    Named("keystroke", Label.KEY, "", r"(?:(?:ctrl|control|shift|alt|meta)\ )++[A-Z\d_]++"),
    Named(
        "id or slug",
        Label.KEY,
        r"""(?:(?:\A|[._/-])(?:id|slug|icon|type|kind|key|variant|layout|template|component|class
            |href|src|url|path|route|rel|target|align|locale|lang|permalink|anchor)
        | (?:\A|\.)slug[_-][\w-]++
        | [a-z](?:Id|Slug|Icon|Key|Url) | (?:class|icon)Name | \]\.(?:value|code|to|color) )
        (?:\[\d++\])?\Z""",
        TOKEN,
    ),
    Named("icon", Label.KEY, r"\]\.(?:icon|id|slug|className)\Z", r"[\w:-]++(?:\ \w++-[\w-]++)*+"),
    # What a ListPreference stores, beside the entries that it shows.
    Named(
        "value array",
        Label.KEY,
        r"\A(?:string-)?array/.*(?i:values?|keys|codes|[_]ids|_vals)(?:_array)?\[\d++\]\Z",
        r"\S++",
    ),
    Named("preference", Label.KEY, r"\Astring/(?:.*_)?(?:key|value|default)(?:_|\Z)", TOKEN),
    # Not "Do not translate Firefox", nor "%s is a name. Do not translate."
    Named(
        "do not translate",
        Label.NOTE,
        r"""(?im:\A(?:[^%{"“]*?(?:^|[.:!(\[]))?\W*+(?:please\ )?
        (?:(?:do\ not|don['’]?t|never|no)[\ _-]?(?:translate|locali[sz]e)
            (?:\ this(?:\ (?:string|entry|message|text|value))?|\ literally|\ into\ your\ [\w\ ]++)?
          | (?:this(?:\ \w++)?\ )?(?:(?:should|must)\ not\ be|(?:is\ )?not\ to\ be)\ translated
          | (?:un|non-?|not\ )translatable | locked(?=\}) )
        [\ \t]*+(?:[.!;,)\]}]|\*/|-->|\r?$))""",
    ),
    Named(
        "icon font",
        Label.ELEMENT,
        r"(?<!\S)(?:material-(?:icons|symbols)[\w-]*+|google-symbols|(?:mat|md|v)-icon)(?!\S)",
    ),
    Named(
        "formula or diagram",
        Label.ELEMENT,
        r"(?<=\ )(?:math\ (?:inline|display)|katex|MathJax|arithmatex|mermaid|hljs)(?!\S)",
    ),
    Named(
        "code style",
        Label.STYLE,
        r"""(?i:\A(?:(?:source|inline|html|program|sample)[\ _-]?)?code
            (?:[\ _-]?(?:block|char|text|listing|sample|snippet|inline|line|paragraph))*+\Z
        | \Averbatim | preformatted | \Ahtml\ ?(?:keyboard|typewriter|sample|variable)
        | \A(?:macro\ ?text|macro|source\ text|teletype|program\ ?listing)\Z)""",
    ),
    Named(
        "code shortcode",
        Label.SHORTCODE,
        r"\A(?:highlight|code|codeblock|code-block|mermaid|katex|math|goat|chart|prism)\Z",
    ),
)
SYNTAXES = [row for row in KINDS if isinstance(row, Syntax)]
FIGURES = [row for row in KINDS if isinstance(row, Figure)]
NAMED = [row for row in KINDS if isinstance(row, Named)]
