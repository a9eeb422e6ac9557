"""`dragoman translate`."""

from pathlib import Path
from typing import Annotated

import typer

from dragoman.cli import flags
from dragoman.cli.console import warn
from dragoman.cli.streams import STREAM, check_writable, read_input, write_output
from dragoman.common.files import declare_utf8, split_lines
from dragoman.common.format_table import TEXT_FORMATS, format_for_name
from dragoman.engine.settings import EngineSettings


def translate(
    file: Annotated[Path, typer.Argument(help="The file to read; - is standard input.")] = STREAM,
    *,
    source: Annotated[
        str, typer.Option("--from", metavar="CODE", help="The language to read, or auto.")
    ],
    target: flags.Target,
    model: flags.Models = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write; - is standard output.")
    ] = STREAM,
    format: Annotated[
        str | None,
        typer.Option(help=f"{', '.join(TEXT_FORMATS)}. By default, the file's extension."),
    ] = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Treat each line as one segment; write one line for it.")
    ] = False,
    glossary: Annotated[
        Path | None, typer.Option(help="A TSV or CSV file of source terms and target terms.")
    ] = None,
    translate_hashtags: Annotated[
        bool, typer.Option("--translate-hashtags", help="By default, hashtags are kept.")
    ] = False,
    encoding: flags.Encoding = None,
    beam_size: flags.BeamSize = None,
    length_penalty: flags.LengthPenalty = None,
    device: flags.Device = "auto",
    precision: flags.Precision = "auto",
    threads: flags.Threads = None,
) -> None:
    """Translate a file, or standard input."""
    from dragoman.cli.translating import one_line, translate_texts
    from dragoman.text.options import TextOptions

    text_options = TextOptions(
        format=format or ("text" if lines else format_for_name(file).name),
        beam_size=beam_size,
        length_penalty=length_penalty,
        split_sentences=not lines,
        glossary=_read_glossary(glossary, encoding) if glossary else None,
        translate_hashtags=translate_hashtags,
    )
    check_writable(output)
    text = read_input(file, encoding)
    texts = split_lines(text) if lines else [text]
    settings = EngineSettings(device=device, precision=precision, threads=threads)
    results = translate_texts(texts, source, target, model, settings, text_options)

    for number, result in enumerate(results, start=1):
        for warning in result.warnings:
            warn(f"{f'line {number}: ' if lines else ''}{warning.message} ({warning.code})")
    if lines:
        line_end = "\r\n" if "\r\n" in text else "\n"
        write_output(output, "".join(one_line(result) + line_end for result in results))
    elif text_options.format in ("html", "xml"):
        write_output(output, declare_utf8(results[0].text))
    else:
        write_output(output, results[0].text)


def _read_glossary(path: Path, encoding: str | None) -> dict[str, str]:
    from dragoman.text.glossary import parse_glossary

    # Spreadsheets put tabs in files named .csv too, so only .tsv settles the matter.
    format = "tsv" if path.suffix.lower() == ".tsv" else None
    return parse_glossary(read_input(path, None, legacy=encoding), format)
