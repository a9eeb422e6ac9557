"""The engines that Dragoman is compared with. Each is called as a library, with no HTTP to pay."""

import json
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import yaml

from benchmarks.speed.ctranslate2_conversion import convert
from benchmarks.speed.ctranslate2_peer import CTranslate2Setting, run_peer
from benchmarks.speed.loads import ITEMS_A_REQUEST, Load
from benchmarks.speed.report import TimedRun
from dragoman.engine.machine import hardware
from dragoman.models.bundle import Bundle
from dragoman.models.manifest import Direction

_VMAP_SIZE = 8192


class Peer(Protocol):
    name: str
    reads_html: bool

    def settings(self, clients: int) -> list[str]:
        """Those worth trying. With no clients, the load is large requests."""

    def run(self, setting: str, load: Load, texts: list[str]) -> TimedRun: ...


class Bergamot:
    """A setting is WORKERSxWORDS, the second being the size of a batch."""

    name = "Bergamot"
    reads_html = True

    def __init__(self, python: Path, folder: Path, **config: object) -> None:
        def find(pattern: str) -> list[str]:
            return [str(path) for path in sorted(folder.glob(pattern))]

        vocabularies = find("*vocab*.spm")  # one for both sides, or srcvocab and trgvocab
        shortlists = find("lex.*.bin")
        self._python = python
        self._config = {
            "models": find("model.*.bin"),
            "vocabs": [vocabularies[0], vocabularies[-1]],
            **({"shortlist": [shortlists[0], False]} if shortlists else {}),
            "gemm-precision": "int8shiftAlphaAll",
            "beam-size": 1,
            "max-length-break": 128,
            "max-length-factor": 2.0,
            "skip-cost": True,
            "workspace": 128,
            "ssplit-mode": "paragraph",
            "quiet": True,
        } | config

    def settings(self, clients: int) -> list[str]:
        cores = hardware.usable_cores()
        if clients == 1:
            return ["1x1024"]  # it never gives a sentence more than one thread
        return [f"{cores}x{words}" for words in (256, 512, 1024, 2048)]

    def run(self, setting: str, load: Load, texts: list[str]) -> TimedRun:
        """All the clients' sentences go in one call, as the best server around it would have it."""
        workers, words = map(int, setting.split("x"))
        size = load.clients or ITEMS_A_REQUEST
        chosen = {"mini-batch-words": words} | ({"alignment": "soft"} if load.tagged else {})
        task = {
            "config": yaml.safe_dump(self._config | chosen),
            "workers": workers,
            "html": load.tagged,
            "calls": [texts[at : at + size] for at in range(0, len(texts), size)],
        }
        script = Path(__file__).with_name("bergamot_process.py")
        command = [str(self._python), "-I", str(script)]
        answer = subprocess.check_output(command, input=json.dumps(task), text=True)
        return TimedRun(**json.loads(answer))


class CTranslate2:
    """A setting is WORKERSxTHREADSxBATCH, and perhaps xISA. It is given token ids."""

    name = "CTranslate2"
    reads_html = False

    def __init__(self, bundle: Bundle, direction: Direction, work: Path, beam_size: int) -> None:
        self._bundle = bundle
        self._prefix = bundle.prefix_ids(direction)
        self._work = work
        self._search: dict[str, Any] = {"beam_size": beam_size, "length_penalty": 0.6}
        convert(bundle, work, "int8")

    def settings(self, clients: int) -> list[str]:
        cores = hardware.usable_cores()
        isas = ["", "AVX512"] if "avx512f" in hardware.cpu_features() else [""]
        if not clients:
            shapes = [(cores, 1, batch) for batch in (4, 8, 16, 32, 64)] + [(1, cores, 16)]
        else:  # it is called once for each sentence, as translation servers call it
            shapes = [(cores, 1, 1), (1, cores, 1)] if clients == 1 else [(cores, 1, 1)]
        return [str(CTranslate2Setting(*s, isa)) for isa in isas for s in dict.fromkeys(shapes)]

    def run(self, setting: str, load: Load, texts: list[str]) -> TimedRun:
        bundle, spec = self._bundle, self._bundle.spec
        sources = [[*self._prefix, *bundle.source_vocabulary.encode(t), spec.end_id] for t in texts]
        parsed = CTranslate2Setting.parse(setting)
        run = run_peer(self._work, parsed, sources, clients=load.clients, **self._search)
        # Dropping an unknown token scores better than printing it.
        known = [[token for token in output if token != spec.unknown_id] for output in run.outputs]
        return replace(run, outputs=list(map(bundle.target_vocabulary.decode, known)))

    def use_vmap(self, corpus: Sequence[str]) -> None:
        """Gives it the usual shortlist: a corpus's commonest pieces, and each source's own."""
        source, target = self._bundle.source_vocabulary, self._bundle.target_vocabulary
        counts = Counter(token for line in corpus for token in target.encode(line))
        rules = ["\t" + " ".join(str(token) for token, _ in counts.most_common(_VMAP_SIZE))]
        rules += [
            f"{source.ids[p]}\t{target.ids[p]}" for p in source.ids.keys() & target.ids.keys()
        ]
        (self._work / "vmap.txt").write_text("\n".join(rules) + "\n")
        self._search["use_vmap"] = True
        self.name = "CTranslate2 with a vmap"
