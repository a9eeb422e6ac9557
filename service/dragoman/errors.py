"""The errors that Dragoman raises on purpose. Each message is one line that names the cause."""


class DragomanError(Exception):
    """Base of every error that a user or an operator can act on."""


class InputError(DragomanError, ValueError):
    """A text, file or option is malformed, unknown or over a limit."""


class ModelError(DragomanError):
    """A model cannot be found, downloaded, imported or opened."""


class UnavailableError(ModelError):
    """A model cannot be had just now. Other pairs still work, and this one may later."""

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds


class DeviceError(DragomanError):
    """The device is missing, broken or out of memory."""


class EngineError(DragomanError):
    """Decoding failed or was stopped, through no fault of the input."""
