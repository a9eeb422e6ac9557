"""Which languages a Marian checkpoint translates. No single file says so for every model."""

import re
from collections.abc import Mapping
from typing import Any

from dragoman.common.languages import standard_tag
from dragoman.errors import ModelError
from dragoman.models.importers.checkpoint import HuggingFaceCheckpoint
from dragoman.models.manifest import Direction

_TARGET_TOKEN = re.compile(r">>(\w+)<<")
_OPUS_NAME = re.compile(r"opus-mt-(?:tc-(?:bible-)?(?:big|base)-)?([A-Za-z_]+)-([A-Za-z_]+)")
_MOLDAVIAN = ("mo", "mol")  # aliases of Romanian whose training text may be Cyrillic
# The model cards of this family name its members only in their prose.
_FAMILIES = {"romance": {"ca", "es", "fr", "gl", "it", "pt", "ro"}}


def marian_directions(
    checkpoint: HuggingFaceCheckpoint, tokenizer: Mapping[str, Any], pieces: Mapping[str, int]
) -> tuple[Direction, ...]:
    """List a checkpoint's directions. A token such as `>>fra<<` chooses among several targets."""
    source_side, target_side = _declared_sides(checkpoint, tokenizer)
    prefixes: dict[str, tuple[str, ...]] = {}
    tokens = filter(None, map(_TARGET_TOKEN.fullmatch, pieces))
    # Of two tokens for one language, the lower id was the commoner in training.
    for token in sorted(tokens, key=lambda token: (token[1] in _MOLDAVIAN, pieces[token[0]])):
        prefixes.setdefault(standard_tag(token[1]), (token[0],))
    prefixes = prefixes or {standard_tag(target_side): ()}

    sources = _FAMILIES.get(source_side.lower(), set()).copy() or _codes(source_side)
    if any(len(code.partition("-")[0]) > 2 for code in sources):
        # Perhaps a family, such as "roa". The card lists its members, mixed with the targets.
        listed = {standard_tag(code) for code in checkpoint.card_list("language")}
        targets = {*_codes(target_side), *(code.partition("-")[0] for code in prefixes)}
        sources |= listed if source_side == target_side else listed - targets
    return tuple(
        Direction(source=source, target=target, prefix=prefix)
        for source in sorted(sources)
        for target, prefix in sorted(prefixes.items())
        if source != target
    )


def _declared_sides(
    checkpoint: HuggingFaceCheckpoint, tokenizer: Mapping[str, Any]
) -> tuple[str, str]:
    source, target = tokenizer.get("source_lang"), tokenizer.get("target_lang")
    if source and target:
        return str(source), str(target)
    if named := _OPUS_NAME.search(checkpoint.name):
        return named[1], named[2]
    raise ModelError("set its languages as source_lang and target_lang in tokenizer_config.json")


def _codes(side: str) -> set[str]:
    """Split "cat+oci+spa" or "cat_oci_spa" into its languages; "fr_BE" is only one."""
    return {standard_tag(code) for code in re.split(r"\+|_(?=[a-z]{2,3}(?:_|$))", side)}
