"""`dragoman translate`: its options, and which kind of work they ask for."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dragoman.cli import flags
from dragoman.cli.several_values import taking_several
from dragoman.cli.streams import STREAM, advising_on_encodings, check_writable
from dragoman.common.languages import normalise_code
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman.formats.reading_budget import DEFAULT_MAX_CHARACTERS
from dragoman.formats.table import FORMATS

if TYPE_CHECKING:
    from dragoman.translating.files.unit_translation import TextTranslator

_FORMAT_NAMES = ", ".join(format.name for format in FORMATS)


def register(app: typer.Typer) -> None:
    app.command(cls=taking_several({"--memory": _is_its_translation}))(translate)


def _is_its_translation(values: Sequence[str], argument: str) -> bool:
    from dragoman.translating.memory.memory_names import is_source

    return len(values) == 1 and is_source(values[0])


def translate(
    file: Annotated[
        Path, typer.Argument(help="The file or folder to read; - is standard input.")
    ] = STREAM,
    *,
    source: Annotated[
        str, typer.Option("--from", metavar="CODE", help="The language to read, or auto.")
    ],
    target: Annotated[
        str, typer.Option("--to", metavar="CODE", help="The language to write, or several: de,fr.")
    ],
    model: flags.Models = None,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="The file or folder to write; - is standard output. {lang} is the language.",
        ),
    ] = STREAM,
    format: Annotated[
        str | None, typer.Option(help=f"{_FORMAT_NAMES}. By default, the file's extension decides.")
    ] = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Treat each line as one segment; write one line for it.")
    ] = False,
    glossary: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A TSV or CSV file of terms, or a stored glossary:NAME. It may hold {lang}.",
        ),
    ] = None,
    memory: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Approved translations: TMX, PO or XLIFF; any file or folder and then its "
            "translation; or a stored memory:NAME. Repeatable.",
        ),
    ] = None,
    translate_hashtags: Annotated[
        bool, typer.Option("--translate-hashtags", help="By default, hashtags are kept.")
    ] = False,
    guesses: flags.Guesses = True,
    quality: Annotated[
        bool, typer.Option("--quality", help="Score each sentence, and warn of doubtful ones.")
    ] = False,
    escalate_to: flags.EscalateTo = None,
    escalate_below: flags.EscalateBelow = None,
    formality: Annotated[
        Literal["default", "more", "less", "prefer_more", "prefer_less"],
        typer.Option(help="more and less need a large model."),
    ] = "default",
    context: Annotated[
        str, typer.Option(metavar="TEXT", help="What the text is about, for a large model.")
    ] = "",
    strict: Annotated[bool, typer.Option("--strict", help="Fail if there is a warning.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the warnings there, as JSON.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing, and fail if a project is out of date.")
    ] = False,
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Replace an existing translation, and keep a copy: don't merge or adopt it.",
        ),
    ] = False,
    retranslate: Annotated[
        bool,
        typer.Option("--retranslate", help="Translate again all that no person has corrected."),
    ] = False,
    state: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The project's state. By default, .dragoman.json."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Paths in the folder to leave out. Repeatable."),
    ] = None,
    copy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Paths in the folder to copy as they are. Repeatable."
        ),
    ] = None,
    exclude_key: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Keys whose messages stay as they are. Repeatable."),
    ] = None,
    exclude_column: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="The same for columns, by heading or letter."),
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Use a running server, and load no model.")
    ] = None,
    api_key: Annotated[
        str | None, typer.Option(envvar="DRAGOMAN_API_KEY", metavar="KEY", help="For --server.")
    ] = None,
    encoding: flags.Encoding = None,
    max_file_characters: Annotated[
        int, typer.Option(min=1, help="The most text in a file. More also allows more elements.")
    ] = DEFAULT_MAX_CHARACTERS,
    beam_size: flags.BeamSize = None,
    length_penalty: flags.LengthPenalty = None,
    device: flags.Device = "auto",
    precision: flags.Precision = "auto",
    threads: flags.Threads = None,
) -> None:
    """Translate a file or standard input, or keep the translations of a folder up to date."""
    from dragoman.cli.resources import Resources
    from dragoman.cli.translate_one import TranslateOrder, translate_lines, translate_whole_file
    from dragoman.cli.warning_log import WarningLog
    from dragoman.formats.source_file import FileLimits
    from dragoman.text.options import TextOptions
    from dragoman.translating.files.catalogue_files import holds_all_languages, needs_a_state
    from dragoman.translating.files.exclusions import Exclusions

    targets = _split_targets(source, target)
    is_folder = file != STREAM and file.is_dir()
    is_project = is_folder or "{lang}" in str(output) or state is not None
    if lines and (is_project or len(targets) > 1):
        raise InputError("--lines takes one file and one language")
    resources = Resources(glossary, memory or (), source, targets, has_server=bool(server))
    if check and retranslate:
        raise InputError("--check changes nothing, so it cannot go with --retranslate")
    limits = FileLimits(characters=max_file_characters)
    is_one_file = not (is_folder or "{lang}" in str(output) or lines or STREAM in (file, output))
    with advising_on_encodings():
        is_shared = is_one_file and holds_all_languages(
            file, format, source, targets, encoding, limits
        )
    if targets[1:] and not (is_project or is_shared):
        raise InputError("with several languages, -o must hold {lang}, as in 'docs/{lang}'")
    is_catalogue = (
        is_one_file and not is_project and needs_a_state(file, output, format, is_shared=is_shared)
    )
    if targets[1:] and not (is_project or is_catalogue):
        check_writable(output)
        raise InputError(f"with several languages, {output} must be a regular file")
    if (check or retranslate) and not (is_project or is_catalogue):
        flag = "--check" if check else "--retranslate"
        needs = "a folder, a catalogue and its translation, {lang} in -o, or --state"
        raise InputError(f"{flag} needs a project: {needs}")
    if server and (escalate_to or escalate_below is not None):
        raise InputError("with --server, the server's own --escalate-to decides")
    for path in filter(None, (None if is_project or check else output, report)):
        check_writable(path)
    settings = EngineSettings(device=device, precision=precision, threads=threads)

    def open_service() -> AbstractContextManager["TextTranslator"]:
        if server:
            from dragoman.cli.server_client import ServerClient

            client = ServerClient(server, api_key, model[0] if model else None)
            resources.choose_on(client, log)
            return nullcontext(client)
        from dragoman.cli.translating import service_for

        return service_for(source, targets, model, settings, escalate_to, escalate_below)

    options = TextOptions(
        beam_size=beam_size,
        length_penalty=length_penalty,
        translate_hashtags=translate_hashtags,
        guesses=guesses,
        quality=quality,
        formality=formality,
        context=context,
    )
    log = WarningLog(names_files=is_project or len(targets) > 1)
    order = TranslateOrder(
        input=file,
        output=output,
        source=source,
        targets=targets,
        format=format,
        encoding=encoding,
        limits=limits,
        options={
            each: replace(options, glossary=resources.read_glossary(each, encoding))
            for each in targets
        },
        memory=None if check else resources.read_memory(log),
        exclusions=Exclusions(exclude_key or (), exclude_column or ()),
        open_service=open_service,
    )
    try:
        if is_project or is_catalogue:
            from dragoman.cli.translate_project import translate_project
            from dragoman.projects.outputs import PathPatterns
            from dragoman.projects.settings import ProjectSettings

            asked = ProjectSettings(
                source=source,
                format=format,
                encoding=encoding,
                limits=order.limits,
                exclusions=order.exclusions,
                keep_anchors=is_folder,
                force=force or is_catalogue,
                anew=force and is_catalogue,
                retranslate=retranslate,
                scores=quality,
                recall=strict or quality or report is not None,
            )
            patterns = PathPatterns(exclude or (), copy or ())
            translate_project(
                order,
                log,
                asked,
                patterns,
                state=state,
                check=check,
                wait=is_catalogue,
                is_shared=is_shared,
            )
        elif lines:
            translate_lines(order, log)
        else:
            translate_whole_file(order, log, merge=not force)
    finally:
        log.sum_up()
        if report:
            log.write_report(report)
    if strict:
        log.fail_if_any()


def _split_targets(source: str, target: str) -> list[str]:
    targets = list(dict.fromkeys(code.strip() for code in target.split(",")))
    if wrong := [code for code in targets if not code.replace("-", "").replace("_", "").isalnum()]:
        raise InputError(f"{wrong[0]!r} is not a language code, such as de or pt-BR")
    if normalise_code(source) in map(normalise_code, targets):
        raise InputError("--from and --to name the same language")
    return targets
