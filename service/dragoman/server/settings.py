"""What an operator may choose. Each field is an option of `dragoman serve` and a variable."""

import re
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from dragoman.common.files import read_text
from dragoman.common.validation import describe_error
from dragoman.engine.settings import (
    CacheSize,
    DeviceChoice,
    EngineSettings,
    Megabytes,
    PrecisionChoice,
    SegmentTokens,
    ThreadCount,
)
from dragoman.errors import InputError
from dragoman.formats.source_file import FileLimits
from dragoman.text.options import DEFAULT_MAX_DEPTH, Depth, TextOptions
from dragoman.translating.cache import DEFAULT_CACHE_SIZE
from dragoman.translating.quality.score import LOW_QUALITY

VARIABLE_PREFIX = "DRAGOMAN_"

_ENGINE = EngineSettings()


def _options(max_depth: int, guesses: bool, owner: str, *asked: tuple[str, Any]) -> TextOptions:
    return TextOptions(
        **{"max_depth": max_depth, "guesses": guesses, **dict(asked), "owner": owner}
    )


# Most requests ask for one of a few sets of options, which then are checked and hashed only once.
_cached_options = lru_cache(maxsize=1024)(_options)
# Not those that hold a user's text, or that cannot be hashed.
_SMALL_OPTIONS = {
    *("format", "beam_size", "length_penalty", "alternatives", "details", "quality", "guesses"),
    *("split_sentences", "split_at_newlines", "outline_detection", "translate_hashtags"),
    *("formality", "bulk", "keep_unserved"),
}


def _split_commas(value: str | list[str]) -> list[str]:
    entries = [value] if isinstance(value, str) else value
    return [part.strip() for entry in entries for part in entry.split(",") if part.strip()]


# Given by repeating the option, or with commas between the values.
Several = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]


def _check_hosts(hosts: list[str]) -> list[str]:
    """Reads host names, each perhaps with a port, or copied from a browser as a URL."""
    hosts = [re.sub(r"^https?://|/$", "", host.lower()) for host in hosts]
    if not all(re.fullmatch(r"([\w.-]+|\[[\da-f:.]+\])(:\d+)?", host, re.ASCII) for host in hosts):
        raise ValueError("must be a host name, such as translate.example.com")
    return hosts


class ServerSettings(BaseSettings):
    # Compose passes a variable that is not set as an empty one.
    model_config = SettingsConfigDict(
        env_prefix=VARIABLE_PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    model: Several = Field(
        [], description="A folder, a stored name, firefox:en-de, a hub id or openai:URL#NAME."
    )
    pairs: Several = Field(
        [], description="Pairs to serve: en-de,en-fr; or all, each pulled at its first request."
    )
    escalate_to: str | None = Field(None, description="A second model, for doubtful sentences.")
    escalate_below: float | None = Field(
        None, ge=0, le=1, description=f"The quality score that is doubtful; {LOW_QUALITY} if unset."
    )
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on; 0 picks one.")
    metrics_port: int | None = Field(
        None, ge=1, le=65535, description="A private port for all metrics, needed beside keys."
    )

    device: DeviceChoice = Field(_ENGINE.device, description="Where to decode.")
    precision: PrecisionChoice = Field(
        _ENGINE.precision, description="auto is int8 on a CPU and float16 on a GPU."
    )
    threads: ThreadCount = Field(None, description="Decoding threads; one a core if unset.")
    processes: int | None = Field(
        None, ge=1, le=256, description="Whole servers on the one port; by the cores if unset."
    )
    cache_size: CacheSize = Field(
        DEFAULT_CACHE_SIZE, description="Sentences to remember; 0 turns this off."
    )
    segment_tokens: SegmentTokens = Field(
        _ENGINE.segment_tokens, description="Longer sentences are split, never cut."
    )
    memory_mb: Megabytes = Field(
        None, description="Memory for weights and caches; chosen from the machine if unset."
    )
    shortlist: bool = Field(
        _ENGINE.shortlist, description="On a CPU in int8, score exactly only the likely tokens."
    )
    int8_cache: bool = Field(
        _ENGINE.int8_cache, description="On a CPU in int8, keep the attention caches in int8 too."
    )
    kernels: bool = Field(
        _ENGINE.kernels, description="On a CPU in int8, use Dragoman's compiled operators."
    )
    cuda_graphs: bool = Field(_ENGINE.cuda_graphs, description="On a GPU, replay captured steps.")
    guesses: bool = Field(
        True, description="Check for a dropped clause, a loop, a changed number or a copy."
    )

    api_key: Several = Field([], repr=False, description="A key that clients must send.")
    api_key_file: Path | None = Field(None, description="A file of such keys, one a line.")
    require_key: bool = Field(False, description="Let nobody in while there is no key.")
    database_url: str = Field(
        "", repr=False, description="sqlite:///PATH or postgresql://...; by default dragoman.db."
    )
    rate_limit: int = Field(
        0, ge=0, description="Requests a minute for each key (without keys, address); 0 is none."
    )
    cors_origin: Several = Field(
        [], description="An origin whose pages may call the API; if unset, any that has a key."
    )
    allowed_host: Annotated[Several, AfterValidator(_check_hosts)] = Field(
        [], description="A public name of a server without keys, or of its proxy."
    )

    max_body_bytes: int = Field(2 * 1024 * 1024, ge=1, description="The largest request body.")
    max_items: int = Field(1024, ge=1, description="The most texts in a request.")
    max_characters: int = Field(200_000, ge=1, description="The most characters in a request.")
    max_depth: Depth = Field(DEFAULT_MAX_DEPTH, description="The deepest nesting of markup.")
    max_file_bytes: int = Field(FileLimits.size, ge=1, description="The largest file to translate.")
    max_file_characters: int = Field(10_000_000, ge=1, description="The most text in such a file.")
    max_import_bytes: int = Field(2**30, ge=1, description="The largest file for a memory.")
    document_bytes: int = Field(2**31, ge=1, description="The room for all stored documents.")
    document_seconds: float = Field(3600, gt=0, description="How long a result can be fetched.")
    review_seconds: float = Field(
        30 * 24 * 3600, gt=0, description="How long a review is kept after its last change."
    )
    queue_characters: int | None = Field(
        None, ge=1, description="Text to accept before 429; if unset 500,000, on a GPU 8,000,000."
    )
    deadline: float = Field(600, gt=0, description="Seconds after which a request gets 504.")
    read_timeout: float = Field(30, gt=0, description="Seconds that sending a request may take.")

    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="info logs each request, and debug the probes too."
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_service_links(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Ignores the DRAGOMAN_PORT=tcp://... that Kubernetes sets for a Service of our name."""
        return {
            name: value
            for name, value in values.items()
            if not (name.endswith("port") and str(value).startswith("tcp://"))
        }

    def text_options(self, asked: dict[str, Any], owner: str) -> TextOptions:
        """Makes a request's options from what it asked for, and from the operator's choices."""
        make = _cached_options if _SMALL_OPTIONS.issuperset(asked) else _options
        return make(self.max_depth, self.guesses, owner, *asked.items())

    @property
    def file_limits(self) -> FileLimits:
        return FileLimits(
            size=self.max_file_bytes, characters=self.max_file_characters, depth=self.max_depth
        )

    @property
    def engine(self) -> EngineSettings:
        names = {field.name for field in fields(EngineSettings)}
        return EngineSettings(**self.model_dump(include=names))


def read_settings(**given: Any) -> ServerSettings:
    """Reads the settings. What is given wins over the environment, and that over the defaults."""
    # Typically `--api-key "$KEY"` without such a variable, which must not start an open server.
    if not all(key.strip(", \t") for key in given.get("api_key", ())):
        raise InputError("--api-key is blank; give a key, or leave the option out")
    try:
        return ServerSettings(**given)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        origin = f"--{name.replace('_', '-')}" if name in given else VARIABLE_PREFIX + name.upper()
        raise InputError(describe_error(error, origin)) from None


def read_keys(settings: ServerSettings) -> list[str]:
    if settings.api_key_file is None:
        return settings.api_key
    lines = [line.strip() for line in read_text(settings.api_key_file).splitlines()]
    keys = [line for line in lines if line and not line.startswith("#")]
    if not keys:
        # Starting anyway would leave open a server that was meant to be closed.
        raise InputError(f"{settings.api_key_file} holds no key; write one on each line")
    return settings.api_key + keys
