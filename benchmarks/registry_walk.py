"""Pulls and runs every released model of Mozilla's registry, from a mirror on loopback.

python -m benchmarks.registry_walk models.json [PAIR...]

The weights are random, of each model's real shape. Each model must load, and be shown a text in
every script that CLDR has for its source language. Nothing is said about its translations.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from babel import Locale
from babel.localedata import locale_identifiers

from benchmarks.mirror import serve_folder
from benchmarks.stand_in_models import Shape, shape_of, write_stand_in
from dragoman import Translator
from dragoman.common.languages import standard_tag
from dragoman.common.pairs import Pair
from dragoman.errors import DragomanError
from dragoman.pulling.firefox_registry import RegistryEntry, Releases, parse_registry
from dragoman.translating.translators.engine_translator import EngineTranslator

_NOT_IN_USE = {"en_Dsrt", "en_Shaw"}  # the alphabets of two spelling reforms


def sample_texts(language: str) -> set[str]:
    """Name some weekdays, once in each of the language's scripts."""
    tag = standard_tag(language).replace("-", "_")
    names = set(locale_identifiers()) - _NOT_IN_USE
    scripts = (name for name in names if re.fullmatch(f"{tag}_[A-Z][a-z]{{3}}", name))
    weeks = (Locale.parse(name).days["stand-alone"]["wide"] for name in (tag, *scripts))
    return {" ".join(week[day] for day in range(3)).lower() for week in weeks}


def fill_mirror(folder: Path, releases: Releases) -> dict[str, str]:
    """Link each released file's path to a stand-in. Return the hash of each model's weights."""
    letters = "".join(text for source, _ in releases for text in sorted(sample_texts(source)))
    stand_ins: dict[Shape, tuple[dict[str, Path], str]] = {}
    hashes = {}
    for entry in (entry for entries in releases.values() for entry in entries):
        if (shape := shape_of(entry)) not in stand_ins:
            stand_ins[shape] = write_stand_in(folder / f"shape-{len(stand_ins)}", shape, letters)
        files, hashes[entry.files.model.path] = stand_ins[shape]
        for kind, file in entry.files:
            if file and not (link := folder / file.path).exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(files[kind])
    print(f"{len(hashes)} models of {len(stand_ins)} shapes")
    return hashes


def faults(pair: Pair, entry: RegistryEntry, *, is_default: bool) -> Iterator[str]:
    """Pull a pair's model into an empty store, and watch what it is shown."""
    code = "-".join(pair)
    ref = f"firefox:{code}@{entry.architecture}"
    translate = EngineTranslator.translate
    with (
        tempfile.TemporaryDirectory() as store,
        patch.dict(os.environ, DRAGOMAN_HOME=store),
        patch.object(EngineTranslator, "translate", autospec=True, side_effect=translate) as spy,
    ):
        try:
            with Translator(pairs=code) if is_default else Translator(ref) as translator:
                for text in sample_texts(pair[0]):
                    spy.reset_mock()
                    translator.translate(text, source=pair[0], target=pair[1])
                    as_trained = text.replace("\u200c", " ")  # as SentencePiece normalises it
                    if not any(as_trained in call.args[1] for call in spy.call_args_list):
                        yield f"its model was not shown {text!r}"
        except DragomanError as error:
            yield str(error)


def main() -> None:
    parser = argparse.ArgumentParser(description="Run every released model of a registry.")
    parser.add_argument("registry", type=Path)
    parser.add_argument("pairs", nargs="*", help="only these")
    arguments = parser.parse_args()
    content = arguments.registry.read_bytes()
    releases = {
        pair: entries
        for pair, entries in sorted(parse_registry(content, "").items())
        if "-".join(pair) in arguments.pairs or not arguments.pairs
    }
    failed = set()
    with tempfile.TemporaryDirectory() as name, serve_folder(Path(name)) as url:
        hashes, registry = fill_mirror(Path(name), releases), json.loads(content)
        for record in (record for records in registry["models"].values() for record in records):
            model = record["files"]["model"]
            model["uncompressedHash"] = hashes.get(model["path"], "")
        Path(name, "models.json").write_text(json.dumps(registry | {"baseUrl": "."}))
        os.environ.update(DRAGOMAN_FIREFOX_REGISTRY=f"{url}/models.json", HF_HUB_OFFLINE="1")
        for pair, entries in releases.items():
            # Norwegian is listed twice, under two codes.
            for entry in {each.architecture: each for each in reversed(entries)}.values():
                found = list(faults(pair, entry, is_default=entry is entries[0]))
                failed |= {pair} if found else set()
                print("-".join(pair), entry.architecture, "; ".join(found) or "ok", flush=True)
    print(f"{len(releases) - len(failed)} of {len(releases)} pairs passed")
    sys.exit(bool(failed) or not releases)


if __name__ == "__main__":
    main()
