"""Times Bergamot on the task that standard input describes. Runs under Python 3.10, on its own."""

import importlib.util
import json
import sys
import time
from pathlib import Path
from typing import Any


def load_bergamot() -> Any:
    """Loads the compiled module alone, since importing its package contacts outside hosts."""
    package = importlib.util.find_spec("bergamot")
    if package is None or package.origin is None:
        raise SystemExit(f"{sys.executable} has no bergamot")
    (library,) = Path(package.origin).parent.glob("_bergamot*.so")
    spec = importlib.util.spec_from_file_location("_bergamot", library)
    assert spec is not None
    return importlib.util.module_from_spec(spec)


def main(config: str, workers: int, html: bool, calls: list[list[str]]) -> None:
    bergamot = load_bergamot()
    service = bergamot.Service(
        bergamot.ServiceConfig(numWorkers=workers, cacheSize=0, logLevel="critical")
    )
    model = service.modelFromConfig(config)
    options = bergamot.ResponseOptions(
        HTML=html, alignment=html, qualityScores=False, sentenceMappings=False
    )

    def translate(texts: list[str]) -> list[str]:
        replies = service.translate(model, bergamot.VectorString(texts), options)
        return [reply.target.text for reply in replies]

    for _ in range(2 * workers):  # each worker loads the model at its first batch
        translate(calls[0][:1] * 64)
    started = time.perf_counter()
    outputs = [text for call in calls for text in translate(call)]
    seconds = time.perf_counter() - started
    peak_kb = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps({"outputs": outputs, "seconds": seconds, "peak_mb": int(peak_kb) / 1024}))


if __name__ == "__main__":
    main(**json.load(sys.stdin))
