"""The errors that Dragoman raises on purpose. Each message is one line that names the cause."""


class DragomanError(Exception):
    """Base of every error that a user or an operator can act on.

    Programs read its `code`, and the `details` that go with that. Codes are listed in
    docs/errors.md, and never change.
    """

    code = "internal_error"

    def __init__(self, message: str = "", *, code: str = "", **details: str) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.details = details


class InputError(DragomanError, ValueError):
    """A text, file or option is malformed, unknown or over a limit."""

    code = "invalid_request"


class ModelError(DragomanError):
    """A model cannot be found, downloaded, imported or opened."""


class UnavailableError(ModelError):
    """A model cannot be had just now. Other pairs still work, and this one may later."""

    code = "model_unavailable"

    def __init__(self, message: str, retry_after: int, *, code: str = "", **details: str) -> None:
        super().__init__(message, code=code, **details)
        self.retry_after = retry_after  # seconds


class DeviceError(DragomanError):
    """The device is missing, broken or out of memory."""


class EngineError(DragomanError):
    """Decoding failed or was stopped, through no fault of the input."""

    code = "translation_failed"
