"""What one run of a project is asked for."""

from dataclasses import dataclass, field

from dragoman.formats.source_file import FileLimits
from dragoman.translating.files.exclusions import Exclusions


@dataclass(frozen=True, kw_only=True)
class ProjectSettings:
    source: str  # a language, or "auto"
    format: str | None = None
    encoding: str | None = None
    limits: FileLimits = field(default_factory=FileLimits)
    exclusions: Exclusions | None = field(default_factory=Exclusions)  # None: as they were
    keep_anchors: bool = False
    force: bool = False  # replace, and keep a copy of, what is not the project's or cannot be read
    anew: bool = False  # with `force`: do so with any output
    retranslate: bool = False  # all that no person has corrected or approved
    scores: bool = False  # whether the model's passages get a score of their quality
    recall: bool = False  # whether outputs that are up to date repeat their warnings
