"""A prompt: a TOML file that says how to ask one kind of model for a translation."""

import tomllib
from pathlib import Path
from string import Template
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from dragoman.common.files import read_text
from dragoman.common.languages import standard_tag, variety_name
from dragoman.common.validation import describe_faults
from dragoman.errors import InputError
from dragoman.models.manifest import Direction
from dragoman.text.prompted.numbered_tags import TAG, TAG_LIKE
from dragoman.translating.translators.interface import Guidance

_PRESETS = Path(__file__).with_name("prompts")
_INHERITED = ("languages", "note", "context", "example", "formal", "informal", "tags", "parameters")
_LANGUAGES = {"source", "target", "source_code", "target_code"}
_SENTENCE = {*_LANGUAGES, "text", "notes", "context", "number"}
_VARIABLES = {
    "system": _SENTENCE - {"text"},
    "prompt": _SENTENCE,
    "guided_prompt": _SENTENCE,
    "note": {"note", "number"},
    "context": {"context"},
    "example": {"similar", "translation"},
}


class Prompt(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    api: Literal["chat", "completions"] = "chat"
    languages: tuple[str, ...]
    system: str = ""
    prompt: str
    guided_prompt: str = ""  # used instead where there are notes or context
    note: str  # how each note is written into $notes
    context: str  # how a request's context is written into $context
    example: str  # these four are notes
    formal: str
    informal: str
    tags: str
    parameters: dict[str, Any]  # further fields of each request to the server

    def body(self, text: str, direction: Direction, guidance: Guidance) -> dict[str, Any]:
        """Write the fields of a request for one sentence, but for the model and the length."""
        notes = [self.tags] if TAG.search(text) else []
        if guidance.formal is not None:
            notes.append(self.formal if guidance.formal else self.informal)
        notes += (
            _fill(self.example, similar=_harmless(similar), translation=_harmless(translation))
            for similar, translation in guidance.examples
        )
        notes += map(_harmless, guidance.instructions)
        context = _harmless(guidance.context)
        values = {
            "source": variety_name(direction.source),
            "target": variety_name(direction.target),
            "source_code": standard_tag(direction.source),
            "target_code": standard_tag(direction.target),
            "text": text,
            "notes": "".join(_fill(self.note, note=n, number=i) for i, n in enumerate(notes, 1)),
            "number": len(notes) + 1,
            "context": context and _fill(self.context, context=context),
        }
        template = self.guided_prompt if self.guided_prompt and (notes or context) else self.prompt
        system, prompt = _fill(self.system, **values), _fill(template, **values)
        if self.api == "completions":
            return {**self.parameters, "prompt": system + prompt}
        messages = [{"role": "system", "content": system.strip()}] if system else []
        return {**self.parameters, "messages": [*messages, {"role": "user", "content": prompt}]}


def load_prompt(name: str) -> Prompt:
    """Read a preset, or the operator's own file."""
    presets = {path.stem: path for path in sorted(_PRESETS.glob("*.toml"))}
    path = presets.get(name) or Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"the prompt {name!r} is neither a file nor one of {', '.join(presets)}")
    general = tomllib.loads(read_text(presets["general"]))
    try:
        fields = {key: general[key] for key in _INHERITED} | tomllib.loads(read_text(path))
        prompt = Prompt.model_validate(fields)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"the prompt {path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"the prompt {path} is not valid: {describe_faults(error)}") from None
    if fault := _find_fault(prompt):
        raise InputError(f"the prompt {path} is not valid: {fault}")
    return prompt


def _find_fault(prompt: Prompt) -> str | None:
    for field, allowed in _VARIABLES.items():
        template = Template(getattr(prompt, field))
        used = set(template.get_identifiers())
        if not template.is_valid():
            return f"{field} has a stray $; write $$ for the sign itself"
        if unknown := sorted(used - allowed):
            return f"{field} cannot use ${unknown[0]}, only ${', $'.join(sorted(allowed))}"
        if "text" in allowed and template.template and "text" not in used:
            return f"{field} lacks $text"
    return None


def _fill(template: str, /, **values: object) -> str:
    return Template(template).substitute(values)


def _harmless(text: str) -> str:
    """Put a request's own words on one line, without what could pass for a control token."""
    text = " ".join(text.split())
    while (shorter := TAG_LIKE.sub(" ", text)) != text:
        text = shorter
    return text.strip()
