"""Installs into a folder the packages that the report needs and a far machine lacks."""

import shutil
import subprocess
import sys
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dragoman.common.files import read_text
from dragoman.errors import InputError

CHECKOUT = Path(__file__).resolve().parents[2]

# PyTorch, NVIDIA's libraries and transformers are far too large: the machine has to have them.
_FOR_THE_REPORT = ("pytest", "hypothesis", "tensorboard")
# The report stores nothing, and translates neither PDF nor Markdown.
_NEVER_LOADED = dict.fromkeys(
    [
        *("alembic", "psycopg", "rapidfuzz", "sqlalchemy"),
        *("budoux", "fontpkg-noto-sans", "fontpkg-noto-serif", "pypdf", "pyromark", "uharfbuzz"),
    ]
)
_PLATFORMS = (
    "manylinux_2_28",
    "manylinux_2_27",
    "manylinux_2_24",
    "manylinux_2_17",
    "manylinux2014",
)


def read_present(path: Path) -> dict[str, str | None]:
    """Reads `name==version` lines. A name alone stands for any version that is needed."""
    entries = (line.partition("==") for line in read_text(path).split("\n") if line[:1].isalnum())
    return {
        canonicalize_name(name.split()[0]): version.strip() or None for name, _, version in entries
    }


def install_missing(
    folder: Path, python: str, present: Mapping[str, str | None], extras: Sequence[str]
) -> list[str]:
    """Returns their names. pip cannot be told what another machine has, so this walks the tree."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    wanted = [(line, "") for line in (*project["dependencies"], *_FOR_THE_REPORT, *extras)]
    installed: dict[str, Requirement] = {}
    while missing := _missing(wanted, python, {**present, **_NEVER_LOADED}, installed):
        _install(missing.values(), folder, python)
        installed |= missing
        wanted = [
            (line, extra)
            for package in distributions(path=[str(folder)])
            for extra in ("", *installed[canonicalize_name(package.name)].extras)
            for line in package.requires or ()
        ]
    # Dragoman itself is read from the checkout, but is asked for its version.
    record = folder / f"{project['name']}-{project['version']}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    return sorted(installed)


def drop_unused_data(folder: Path, languages: Collection[str]) -> None:
    """Removes most of the packages' size: the detector's model, Swagger UI and other locales."""
    for path in [*folder.glob("py3langid/data/*"), *folder.glob("fastapi_offline/static/*")]:
        path.unlink()
    for path in folder.glob("babel/locale-data/*.dat"):
        if path.stem.partition("_")[0] not in ("root", *languages):
            path.unlink()
    for path in folder.glob("*.dist-info/sboms"):
        shutil.rmtree(path)
    for path in folder.glob("faker/providers/*/??_??"):
        if path.parent.name != "person" or path.name[:2] not in languages:
            shutil.rmtree(path)


def _missing(
    wanted: Iterable[tuple[str, str]],
    python: str,
    present: Mapping[str, str | None],
    installed: Mapping[str, Requirement],
) -> dict[str, Requirement]:
    machine = {"python_version": python, "python_full_version": f"{python}.0"}
    machine |= {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}
    missing: dict[str, Requirement] = {}
    for line, extra in wanted:
        requirement = Requirement(line)
        name = canonicalize_name(requirement.name)
        if requirement.marker and not requirement.marker.evaluate(machine | {"extra": extra}):
            continue
        version = present.get(name)
        is_there = name in present and (not version or version in requirement.specifier)
        if not is_there and name not in installed:
            missing[name] = requirement
    return missing


def _install(requirements: Iterable[Requirement], folder: Path, python: str) -> None:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    command += ["--only-binary=:all:", f"--python-version={python}", f"--target={folder}"]
    command += [f"--platform={name}_x86_64" for name in _PLATFORMS]
    command += [f"--constraint={CHECKOUT / 'constraints.txt'}"]
    command += [f"{each.name}{each.specifier}" for each in requirements]
    if (result := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise InputError(f"pip failed: {result.stderr.strip()}")
