"""The one failure of a pull that callers tell from the others."""

from dragoman.errors import ModelError


class HubRefusalError(ModelError):
    """The hub refused to serve a model. Unlike a time-out, that is unlikely to pass."""

    def __init__(self, name: str, status: int) -> None:
        super().__init__(
            f"{name} is not a folder or a model in the store, and the hub refused it "
            f"(HTTP {status}); check the name, or set HF_TOKEN if it is private"
        )
        self.status = status
