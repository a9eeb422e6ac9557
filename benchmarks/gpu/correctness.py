"""The report's parts that run the GPU tests, and tabulate the GPU's agreement with the CPU."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.gpu.parts import part_parser
from dragoman.engine.machine import hardware

_DECODING = "tests/engine/test_on_gpu.py"
_TRAINING = "tests/training/test_training_on_gpu.py"
# Each part's file, and the tests that it takes from there.
_TESTS = {
    "decoding": (_DECODING, "not agree_with_the_cpus and not memory"),
    "agreement": (_DECODING, "agree_with_the_cpus"),
    "memory": (_DECODING, "memory"),
    # Compiling is slow, so only the paper's architecture is tested compiled.
    "training": (_TRAINING, "not toy_task and (paper or not True-True)"),
}
_TOO_SLOW_TO_REHEARSE = "base or big or -True]"  # without CUDA, its graphs would change nothing


def main() -> int:
    parser = part_parser()
    parser.add_argument("part", choices=_TESTS)
    options = parser.parse_args()
    signal.signal(signal.SIGINT, lambda *_: None)  # pytest gets it too, and reports what it has
    results = options.work / f"{options.part}.xml"
    file, chosen = _TESTS[options.part]
    if options.device == "cpu":
        chosen += f" and not ({_TOO_SLOW_TO_REHEARSE})"
    command = [sys.executable, "-m", "pytest", file, "-m", "gpu", "-k", chosen]
    command += ["-q", "-rs", "--tb=short", "-p", "no:cacheprovider"]
    command += [f"--basetemp={options.work / options.part}", f"--junitxml={results}"]
    command += ["-o", "junit_family=legacy"]  # the one that allows a test its own properties
    processes = 1 if options.part == "memory" else hardware.usable_cores() // 4
    if find_spec("xdist") and processes > 1:
        command += ["-p", "xdist.plugin", f"--numprocesses={processes}"]
    variables = {"DRAGOMAN_TEST_DEVICE": options.device, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    variables["OMP_NUM_THREADS"] = "2"  # several parts share the cores
    output = sys.stderr if options.part == "agreement" else sys.stdout
    code = subprocess.call(command, env=os.environ | variables, stdout=output)
    if options.part == "agreement":
        _print_agreement(results)
    tests = ElementTree.parse(results).iter("testcase")
    if options.device == "cuda" and all(test.find("skipped") is not None for test in tests):
        sys.exit("no test could run")
    return code


def _print_agreement(results: Path) -> None:
    print("| Architecture | CUDA graphs | Same translation | Largest gap in score | In alignment |")
    print("|---" * 5 + "|")
    for test in ElementTree.parse(results).iter("testcase"):
        if figures := [each.attrib["value"] for each in test.iter("property")]:
            print(f"| {' | '.join(figures)} |")
        elif test.find("skipped") is None:
            print(f"| {test.get('name', 'the last test')} | | failed | | |")


if __name__ == "__main__":
    sys.exit(main())
