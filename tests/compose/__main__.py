"""`make test-compose`: gets the images, and runs the tests of this folder on a container engine."""

import argparse
import os
import re
import shutil
import subprocess
import sys

import yaml

from tests.compose import podman
from tests.compose.stack import ENGINE_VARIABLE, IMAGE, ROOT

PYTEST = [sys.executable, "-m", "pytest", "-m", "compose", "-v", "-rs", "tests/compose"]
# The stack's bridge and firewall rules stay in here, and all its processes end with the tests.
ISOLATED = [
    *("unshare", "--net", "--pid", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'ip link set lo up && "$@"', "sh"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--podman", action="store_true", help="use Podman, even beside Docker")
    parser.add_argument("--stand-ins", action="store_true", help="use Podman, and pull no image")
    parser.add_argument("-k", default="", help="choose tests, as in pytest")
    options = parser.parse_args()
    pytest = [*PYTEST, "-k", options.k]
    images = registry_images()

    if not (options.podman or options.stand_ins) and docker_can_pull(images.values()):
        subprocess.run(["docker", "build", "--tag", IMAGE, ROOT], check=True)
        return run_tests(pytest, "docker")

    programs = ("podman", "docker-compose", "debootstrap", "unshare", "ip")
    if os.geteuid() or not all(map(shutil.which, programs)):
        sys.exit("Without Docker, this needs root and Podman: run .ci/install-podman")
    podman.use_own_store()
    engine = "podman"
    if options.stand_ins or not podman.pull(images.values()):
        engine = "stand-ins"
        del images["grafana"]  # Debian has none
        podman.build_stand_ins(images.values())
    podman.build(ROOT, "cpu", IMAGE)
    return run_tests([*ISOLATED, *pytest], engine)


def registry_images() -> dict[str, str]:
    """The images that the build and the tested services start from."""
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    base = re.search(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1]
    tested = ("share-models", "prometheus", "grafana", "postgres", "locust")
    return {"base": base} | {name: services[name]["image"] for name in tested}


def docker_can_pull(images) -> bool:
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "ps"], capture_output=True).returncode
    ):
        return False
    return all(subprocess.call(["docker", "pull", "--quiet", image]) == 0 for image in images)


def run_tests(command: list[str], engine: str) -> int:
    print(f"Testing the stack with {engine}", flush=True)
    return subprocess.call(command, cwd=ROOT, env=os.environ | {ENGINE_VARIABLE: engine})


if __name__ == "__main__":
    sys.exit(main())
