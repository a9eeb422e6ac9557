"""What DeepL's routes share: the shape of an error, and the options of a translation."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from dragoman.errors import InputError
from dragoman.server.http.parameters import Texts
from dragoman.server.routes.fields import CustomInstructions, LanguageCode
from dragoman.server.routes.openapi import describe_errors
from dragoman.server.stored_choices import NO_CHOICES, StoredChoices
from dragoman.text.options import Formality

_MAX_GLOSSARIES = 5
_GUIDANCE = {"formality", "context", "custom_instructions"}


class DeepLError(BaseModel):
    message: str = Field(description="What is wrong, and what would be right.")
    code: str = Field(description="The kind of error, for programs. It never changes.")


DEEPL_ERRORS = describe_errors(also=(456,), body=DeepLError)


class DeepLParameters(BaseModel):
    """An option of DeepL's that would change the result and can't be honoured is refused."""

    model_config = ConfigDict(extra="allow")

    target_lang: LanguageCode
    source_lang: str = Field("", max_length=64, description="Detected if absent.")
    formality: Formality = Field("default", description="`more` and `less` need a large model.")
    context: str = Field("", description="Nearby text, which only a large model reads.")
    custom_instructions: CustomInstructions = Field(
        default_factory=list, description="For a large model."
    )
    glossary_id: str = Field("", description="A stored glossary.")
    glossary_ids: Texts = Field(
        default_factory=list, description="Up to five. Where they differ, the first wins."
    )
    translation_memory_id: str = Field("", description="The name of a stored memory.")

    def choices(self) -> StoredChoices:
        if not (self.glossary_ids or self.glossary_id or self.translation_memory_id):
            return NO_CHOICES
        ids = names_in(self.glossary_ids)
        if len(ids) > _MAX_GLOSSARIES or (ids and self.glossary_id):
            raise InputError(f"give either glossary_id, or up to {_MAX_GLOSSARIES} glossary_ids")
        return StoredChoices(ids or names_in(self.glossary_id)[:1], self.translation_memory_id)

    def guidance(self) -> dict[str, Any]:
        """Gives the arguments of `TextOptions` that instruct a large model, if any are set."""
        given = _GUIDANCE & self.model_fields_set
        return self.model_dump(include=given, exclude_defaults=True) if given else {}

    def refuse_unsupported(self) -> None:
        if refused := list(self._unsupported_options()):
            raise InputError(f"this server does not support {', '.join(refused)}; leave it out")

    def _unsupported_options(self) -> Iterator[str]:
        if (self.model_extra or {}).get("style_id"):
            yield "style_id"


def as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def names_in(value: str | list[str]) -> tuple[str, ...]:
    """Reads a list, which some clients join with commas."""
    names = (name.strip() for joined in as_list(value) for name in joined.split(","))
    return tuple(filter(None, names))
