"""Whatever the manual names exists: pages, headings, source files, options and variables."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import typer.main

from dragoman.cli.main import app
from dragoman.server.settings import ServerSettings
from tests.manual.pages import PAGES, ROOT, page_name, read_page

FOLDERS = (".ci", "benchmarks", "deploy", "loadtest", "scripts", "service", "tests", "training")
# Options of other people's programs, and the example of a protected span.
FOREIGN_OPTIONS = {"--build", "--profile", "--nproc-per-node", "--shutdown-timeout", "--generate"}
FOREIGN_OPTIONS |= {"--logdir", "--use-fuzzy", "--clean", "--dbname", "--no-deps", "--python"}
FOREIGN_OPTIONS |= {"--hypothesis-profile"}
FOREIGN_OPTIONS |= {"--podman", "--stand-ins"}  # of `make test-compose`, which is no source

each_page = pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "models/README.md"], ids=page_name
)


@cache
def project_files():
    files = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*")]
    return [
        path
        for path in [*files, *ROOT.iterdir()]
        if path.is_file() and not {"__pycache__", "node_modules"} & set(path.parts)
    ]


@cache
def source_text():
    """The code and configuration, without the tests."""
    files = [path for path in project_files() if not path.is_relative_to(ROOT / "tests")]
    files.append(ROOT / "tests/compose/__main__.py")  # a command, which `make` runs
    kinds = {".py", ".js", ".yml", ".yaml", ".toml", ".example", ".c", ".h"}
    return "\n".join(path.read_text(encoding="utf-8") for path in files if path.suffix in kinds)


@cache
def options_of(command):
    if hasattr(command, "commands"):
        return {option for each in command.commands.values() for option in options_of(each)}
    return {option for each in command.params for option in each.opts + each.secondary_opts}


@cache
def dragoman():
    return typer.main.get_command(app)


def is_broken(link, folder, page=None):
    path, anchor = unquote(urlsplit(link).path), urlsplit(link).fragment
    target = (folder / path).resolve() if path else page
    return not target.exists() or (bool(anchor) and anchor not in read_page(target).anchors)


@each_page
def test_links_lead_somewhere(page):
    links = [link for link in read_page(page).links if not urlsplit(link).scheme]
    assert [link for link in links if is_broken(link, page.parent, page)] == []


def test_the_first_page_lists_every_other():
    listed = {urlsplit(link).path for link in read_page(ROOT / "docs/README.md").links}
    pages = {str(page.relative_to(ROOT / "docs")) for page in PAGES[1:]}
    assert pages - listed == {"README.md"}


def test_pages_that_the_code_names_exist():
    named = set(re.findall(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", source_text()))
    assert named
    assert [link for link in named if is_broken(link, ROOT)] == []


@each_page
def test_source_paths_exist(page):
    """A path may leave out its first folders. On the code's page, each one is taken for source."""
    words = [word for span in read_page(page).code_spans for word in span.split()]
    modules = [word for word in words if re.fullmatch(r"benchmarks(\.\w+)+", word)]
    paths = [
        word
        for word in words
        if re.fullmatch(r"[\w.][\w./-]*", word)
        and (
            word.endswith((".py", ".c", ".h", ".js"))
            or ("/" in word and (word.split("/")[0] in FOLDERS or page.name == "architecture.md"))
        )
    ]
    known = "".join(f"/{path.relative_to(ROOT)}/\n" for path in project_files())
    assert [path for path in paths if f"/{path.rstrip('/')}/" not in known] == []
    importable = known.replace(".py/", "/").replace("/", ".")
    assert [module for module in modules if f".{module}." not in importable] == []


@each_page
def test_options_and_variables_exist(page):
    text = " ".join(read_page(page).code_spans)
    options = set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text)) - options_of(dragoman())
    unknown = options - FOREIGN_OPTIONS - {"--help"}
    assert [option for option in unknown if f'"{option}"' not in source_text()] == []

    settings = {f"DRAGOMAN_{name.upper()}" for name in ServerSettings.model_fields}
    variables = set(re.findall(r"DRAGOMAN_\w+", text)) - settings
    assert [variable for variable in variables if variable not in source_text()] == []


@pytest.mark.parametrize("command", ["serve", "translate"])
def test_every_option_of_the_main_commands_is_documented(command):
    spans = " ".join(span for page in PAGES for span in read_page(page).code_spans)
    named = set(re.findall(r"--[\w-]+", spans))
    options = [each.opts + each.secondary_opts for each in dragoman().commands[command].params]
    assert [names for names in options if names[0][0] == "-" and not named & set(names)] == []
