"""Runs a format's reader on a string, with a function in place of a model."""

import io
import re

from dragoman.common.languages import normalise_code
from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import Mark

_KEPT = re.compile(r"(%(?:\(\w+\)|\d\$)?[a-z@]|%?\{[^{}]*\}+|<[^<>]*>)")


def source_file(text, name="file", target="de", previous=None, **fields):
    data = text if isinstance(text, bytes) else text.encode()
    return SourceFile(
        stream=io.BytesIO(data),
        name=name,
        source=fields.pop("source", "en"),
        target=normalise_code(target),
        asked_target=target,
        previous=None if previous is None else source_file(previous, "previous", target),
        **fields,
    )


def shout(content):
    """Capitals for all but the placeholders, and each count's sample number behind it."""
    nodes = []
    for node in content:
        if isinstance(node, Mark):
            nodes += [node, f"={node.sample}"] if node.sample else [node]
        else:
            pieces = _KEPT.split(node)
            nodes.append("".join(p if n % 2 else p.upper() for n, p in enumerate(pieces)))
    return nodes


def written(parsed, translations):
    out = io.BytesIO()
    parsed.write(translations, out)
    return out.getvalue().decode()


def translate(read, text, model=shout, **fields):
    """As a project does, it translates only what an earlier translation lacks."""
    parsed = read(source_file(text, **fields))
    return written(parsed, {u: model(u.content) for u in parsed.units if u.previous is None})


# What a model might write, and every format must escape.
AWKWARD = "@l'été \"à\" \\n <b & ]]> a: #b\t50 % d'ici\nfin 😀"
