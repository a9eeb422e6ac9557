"""Options that several commands share."""

from typing import Annotated

import typer

from dragoman.engine.settings import DeviceChoice, PrecisionChoice

Source = Annotated[str, typer.Option("--from", metavar="CODE", help="The language to read.")]
Target = Annotated[str, typer.Option("--to", metavar="CODE", help="The language to write.")]
Model = Annotated[str, typer.Option(metavar="REF", help="A bundle, a stored model or a hub id.")]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="REF",
        help="A bundle, a Hugging Face folder, a name in the store, a hub id or "
        "openai:URL#NAME. By default, the model for the pair. Give two to go through English.",
    ),
]
EscalateTo = Annotated[
    str | None, typer.Option(metavar="REF", help="A second model, for the doubtful sentences.")
]
EscalateBelow = Annotated[
    float | None,
    typer.Option(
        metavar="SCORE", help="The quality score that is doubtful; by default, that of a warning."
    ),
]
BeamSize = Annotated[int | None, typer.Option(min=1, help="By default the model's.")]
LengthPenalty = Annotated[float | None, typer.Option(help="By default the model's.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The input's encoding. By default, it is recognised."),
]
Device = Annotated[DeviceChoice, typer.Option(help="auto takes a GPU if there is one.")]
Precision = Annotated[PrecisionChoice, typer.Option(help="auto: int8 on a CPU, float16 on a GPU.")]
Threads = Annotated[int | None, typer.Option(min=1, help="By default, one for each core.")]
Guesses = Annotated[
    bool, typer.Option(help="Check for a dropped clause, a loop, a changed number or a copy.")
]
