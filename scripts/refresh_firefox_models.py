"""Rewrites the table of Firefox models that `dragoman languages` reads offline.

python scripts/refresh_firefox_models.py [URL or file of models.json]
"""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dragoman.pulling.firefox_registry import MOZILLA_REGISTRY, parse_registry, read_registry
from dragoman.pulling.published import FIREFOX_PREFIX, FIREFOX_TABLE

_HEADER = """\
# Facts from Mozilla about its Firefox Translations models (MPL-2.0), as of {date}.
# Scores are on FLORES. Written by scripts/refresh_firefox_models.py.
source\ttarget\tmodel\tarchitecture\tmegabytes\tcomet\tbleu
"""


def make_table(content: bytes) -> str:
    """Describe the model that a pull would choose for each pair."""
    registry = json.loads(content)
    scores = {
        record["files"]["model"]["path"]: (record.get("metrics") or {}).get("flores200-plus") or {}
        for records in registry["models"].values()
        for record in records
        if "model" in record.get("files", {})
    }
    lines = [_HEADER.format(date=registry["generated"][:10])]
    for pair, (entry, *_) in sorted(parse_registry(content, MOZILLA_REGISTRY).items()):
        model = entry.files.model
        size = f"{model.uncompressed_size / 1e6:.0f}" if model.uncompressed_size else ""
        figures = _score(scores[model.path], "comet"), _score(scores[model.path], "bleu")
        name = entry.name.removeprefix(FIREFOX_PREFIX)
        lines.append("\t".join((*pair, name, entry.architecture, size, *figures)) + "\n")
    return "".join(lines)


def _score(scores: Mapping[str, Any], metric: str) -> str:
    """Find a score such as `comet22`. COMET is given either from 0 to 1 or times 100."""
    for name, score in scores.items():
        if name.startswith(metric) and score is not None:
            return f"{score * 100 if metric == 'comet' and score <= 1 else score:.1f}"
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description="Rewrite the table of Firefox models.")
    parser.add_argument("registry", nargs="?", default=MOZILLA_REGISTRY)
    source = parser.parse_args().registry
    content = read_registry(source) if "://" in source else Path(source).read_bytes()
    FIREFOX_TABLE.write_text(make_table(content), encoding="utf-8")


if __name__ == "__main__":
    main()
