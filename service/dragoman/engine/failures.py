"""The errors with which the engine answers work that it could not finish."""

import logging

from dragoman.errors import EngineError

logger = logging.getLogger(__name__)

OUT_OF_MEMORY = "the device ran out of memory: lower --memory-mb or --segment-tokens"


def is_out_of_memory(error: Exception) -> bool:
    """Whether an allocation failed. ONNX Runtime says so only in words, which vary by allocator."""
    signs = (
        "out of memory",
        "failed to allocate",
        "available memory of",
        "bad_alloc",
        "alloc_failed",
    )
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)


def stopped() -> EngineError:
    return EngineError("the engine has been stopped")


def unloaded() -> EngineError:
    return EngineError("the model has been unloaded")


def not_finite(model: str) -> EngineError:
    return EngineError(f"{model} gave scores that are not finite")


def report_failure(error: Exception) -> EngineError:
    """Log what went wrong in a batch, and return the error for its callers."""
    # No text gets this far down, so the message is safe to log. Only it says what a GPU objects to.
    logger.error("a batch failed: %s", " ".join(str(error).split()), exc_info=error)
    if is_out_of_memory(error):
        return EngineError(OUT_OF_MEMORY)
    return EngineError(f"decoding failed ({type(error).__name__}); the log has the details")
