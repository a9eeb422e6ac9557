"""What was asked for with a file. It is stored as JSON, so old fields keep their meaning."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, BinaryIO

from pydantic import BaseModel

from dragoman.common.languages import AUTO, standard_tag
from dragoman.database.records import DocumentRecord
from dragoman.formats.table import BY_NAME
from dragoman.server.http.uploads import plain_file_name
from dragoman.server.settings import ServerSettings
from dragoman.server.stored_choices import StoredChoices

if TYPE_CHECKING:
    from dragoman.formats.prepared_file import PreparedFile

REVIEW_SECRET = "review "  # tells the document that holds a review from that of a job
_MOST_REVIEWED = 2_000_000  # characters: some 20,000 sentences


class JobRequest(BaseModel):
    name: str
    source: str  # once stored, never "auto"
    target: str
    format: str | None = None  # once stored, never None
    encoding: str | None = None
    model: str | None = None
    exclude_keys: tuple[str, ...] = ()
    exclude_columns: tuple[str, ...] = ()
    glossary_ids: tuple[str, ...] = ()
    memory: str = ""
    options: dict[str, Any] = {}  # arguments of `TextOptions`
    review: bool = False
    is_mixed: bool = False  # whether detection found passages in other languages than `source`

    @property
    def choices(self) -> StoredChoices:
        return StoredChoices(self.glossary_ids, self.memory)

    @property
    def media_type(self) -> str:
        return BY_NAME[self.format or "text"].media_type

    @property
    def result_name(self) -> str:
        from dragoman.translating.files.file_translation import output_name

        return plain_file_name(output_name(self.name or "document", standard_tag(self.target)))

    async def prepare(
        self, file: BinaryIO, settings: ServerSettings, served: Collection[str] = ()
    ) -> "PreparedFile":
        """Reads the file's text, or refuses the file. Detection needs the `served` languages."""
        from dragoman.translating.files.file_translation import (
            prepare_file,  # it loads ONNX Runtime
        )

        file.seek(0)
        return await prepare_file(
            file,
            self.name,
            source=AUTO if self.is_mixed and served else self.source,
            target=self.target,
            format=self.format,
            encoding=self.encoding,
            limits=settings.file_limits,
            served=served,
        )


def is_for_review(job: DocumentRecord) -> bool:
    return bool(job.request.get("review")) and 0 < job.characters <= _MOST_REVIEWED


def review_id(job: DocumentRecord) -> str:
    return f"R{job.id}"
