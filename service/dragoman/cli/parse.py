"""The parser's commands. Each imports `dragoman_training` only when run."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from dragoman.cli import flags
from dragoman.cli.streams import STREAM, check_writable, read_input, write_output
from dragoman.common.files import split_lines
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError

logger = logging.getLogger("dragoman.training")


def register(app: typer.Typer) -> None:
    for command in (linearise, parse):
        app.command()(command)


def linearise(
    treebank: Annotated[Path, typer.Argument(metavar="TREES", help="In Penn Treebank brackets.")],
    words: Annotated[Path, typer.Argument(metavar="SRC", help="Gets the sentences.")],
    symbols: Annotated[Path, typer.Argument(metavar="TGT", help="Gets the linearised trees.")],
) -> None:
    """Turn a treebank into parallel text, to train a parser on."""
    from dragoman_training.parsing.parser import write_parallel_text
    from dragoman_training.parsing.trees import read_treebank

    if len({path.resolve() for path in (treebank, words, symbols)}) < 3:
        raise InputError("TREES, SRC and TGT must be three different files")
    for path in (words, symbols):
        # Each is written under another name and renamed, which would replace a device or a pipe.
        if path == STREAM or (path.exists() and not path.is_file()):
            raise InputError(f"cannot write {path}: SRC and TGT must be ordinary files")
        check_writable(path)
    trees = read_treebank(treebank)
    write_parallel_text(trees, words, symbols)
    logger.info("Wrote %d trees", len(trees))


def parse(
    model: flags.Model,
    file: Annotated[
        Path,
        typer.Argument(metavar="[FILE|-]", help="A sentence a line, with spaces between words."),
    ] = Path("-"),
    score: Annotated[
        bool,
        typer.Option("--score", help="FILE is a treebank: print the model's bracket F1 on it."),
    ] = False,
    encoding: flags.Encoding = None,
    beam_size: flags.BeamSize = None,
    device: flags.Device = "auto",
    precision: flags.Precision = "auto",
    threads: flags.Threads = None,
) -> None:
    """Write a constituency tree for each sentence, with a model from a parser recipe."""
    from dragoman.pulling import obtain
    from dragoman_training.parsing import parser
    from dragoman_training.parsing.trees import read_treebank

    settings = EngineSettings(device=device, precision=precision, threads=threads)
    if score:
        golds = read_treebank(sys.stdin.buffer.read() if file == STREAM else file, encoding)
        sentences = [parser.words_of(tree) for tree in golds]
        trees = parser.parse(obtain(model, settings), sentences, settings, beam_size)
        print(parser.report(trees, golds))
        return
    lines = [line.split() for line in split_lines(read_input(file, encoding))]
    parsed = iter(
        parser.parse(obtain(model, settings), [*filter(None, lines)], settings, beam_size)
    )
    write_output(STREAM, "".join(f"{next(parsed)}\n" if words else "\n" for words in lines))
