"""Draws the README's chart from a report."""

import re
from pathlib import Path

from benchmarks.speed.loads import LOADS
from benchmarks.speed.report import Row


def draw(rows: list[Row], path: Path) -> None:
    """The first model, text and beam of the report, with each engine's best plain run."""
    from matplotlib.figure import Figure

    subject = ("model", "text", "beam")
    rows = [row for row in rows if all(row.get(key) == rows[0][key] for key in subject)]
    titles = {row["scenario"]: LOADS[row["scenario"]].title for row in rows}
    figure = Figure(figsize=(7, 0.8 + 0.6 * len(titles)), layout="constrained")
    axes = figure.subplots()
    peer = rows[0]["engine"].split()[0]
    for offset, engine, colour in ((-0.2, "Dragoman", "#1f6feb"), (0.2, peer, "#9aa4b2")):
        plain = [row for row in rows if re.fullmatch(rf"{engine}( \d\w+)?", row["engine"])]
        speeds = [max(r["per_second"] for r in plain if r["scenario"] == name) for name in titles]
        places = [place + offset for place in range(len(speeds))]
        bars = axes.barh(places, speeds, height=0.38, color=colour, label=engine)
        axes.bar_label(bars, fmt="%.0f", padding=3)
    axes.set_yticks(range(len(titles)), titles.values())
    axes.invert_yaxis()
    axes.margins(x=0.08)  # room for the longest bar's label
    axes.set_xlabel(f"Sentences a second: {rows[0]['model']}, int8, beam {rows[0]['beam']}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)
