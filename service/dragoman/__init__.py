"""Dragoman, a self-hosted machine-translation service.

Only the names in `__all__` are public. Every submodule is internal and may change.
"""

import os

# ONNX Runtime reads this once, as it loads, so it has to be set before any import that leads there.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
