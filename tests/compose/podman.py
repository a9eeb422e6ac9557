"""Podman in place of a Docker engine, with a store and a network namespace of its own."""

import os
import resource
import shutil
import ssl
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from tests.support.server import wait_until

# Kept between runs, for its layers. Deleting it loses nothing else.
HOME = Path(os.environ.get("DRAGOMAN_TEST_HOME") or user_cache_path("dragoman-tests")) / ".podman"
# A container may not have higher limits than whoever starts it.
OPEN_FILES = min(65536, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
PROCESSES = 4096

_RUN = Path("/run/dragoman-podman")  # Podman takes no long path for this
_STAND_INS = Path(__file__).with_name("stand-ins")
_BASE = "localhost/debian-base"
_STORAGE = f"""
[storage]
driver = "overlay"
graphroot = "{HOME}/storage"
runroot = "{_RUN}/storage"
"""
# For a machine without systemd. crun, the default runtime, refuses a mix of cgroups 1 and 2.
_CONTAINERS = f"""
[containers]
default_ulimits = ["nofile={OPEN_FILES}:{OPEN_FILES}", "nproc={PROCESSES}:{PROCESSES}"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
tmp_dir = "{_RUN}/libpod"
[network]
network_backend = "netavark"
network_config_dir = "{HOME}/networks"
"""


def use_own_store() -> None:
    """Keep this process's Podman, and its children's, away from the user's images and networks."""
    HOME.mkdir(parents=True, exist_ok=True)
    for name, text in {"CONTAINERS_STORAGE_CONF": _STORAGE, "CONTAINERS_CONF": _CONTAINERS}.items():
        (HOME / name.lower()).write_text(text)
        os.environ[name] = str(HOME / name.lower())


def full_name(image: str) -> str:
    """The name of an image on Docker Hub, as Docker completes it."""
    return f"docker.io/{image}" if "/" in image else f"docker.io/library/{image}"


def pull(images: Iterable[str]) -> bool:
    """Pull the images. Returns false at the first that cannot be had."""
    return all(subprocess.call(["podman", "pull", full_name(image)]) == 0 for image in images)


def build(context: Path, target: str, image: str, *options: str) -> None:
    command = ["podman", "build", "--layers", "--pull=never", "--isolation=chroot"]
    # Only Docker's format keeps a health check.
    command += ["--format=docker", f"--ulimit=nofile={OPEN_FILES}:{OPEN_FILES}", *options]
    subprocess.run([*command, "--target", target, "--tag", full_name(image), context], check=True)


def build_stand_ins(images: Iterable[str]) -> None:
    """Build an image under each name, from Debian's packages."""
    if subprocess.call(["podman", "image", "exists", _BASE]):
        _import_debian()
    for image in images:
        name, tag = image.rpartition("/")[2].split(":")
        options = [f"--build-arg=TAG={tag}"] if name == "locust" else []
        build(_STAND_INS, name, image, *options)


def _import_debian() -> None:
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        root, archive = Path(folder, "root"), Path(folder, "root.tar")
        command = ["debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm"]
        subprocess.run([*command, root], check=True)
        shutil.rmtree(root / "var/cache/apt/archives")
        # Where registries are closed, pip often goes through a proxy with its own authority.
        if authorities := ssl.get_default_verify_paths().cafile:
            shutil.copy(authorities, root / "etc/pip-authorities.crt")
            (root / "etc/pip.conf").write_text("[global]\ncert = /etc/pip-authorities.crt\n")
        subprocess.run(["tar", "--create", "--file", archive, "--directory", root, "."], check=True)
        path = "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        subprocess.run(["podman", "import", "--change", path, archive, _BASE], check=True)


@contextmanager
def service() -> Iterator[str]:
    """Serve Docker's API, and give its DOCKER_HOST. Run this inside the namespaces."""
    # What the last run left here names processes and mounts that ended with its namespaces.
    subprocess.run(["mount", "--mkdir", "--types", "tmpfs", "tmpfs", _RUN], check=True)
    for kind in ("container rm --all", "volume prune", "network prune"):  # of an interrupted run
        subprocess.run(["podman", *kind.split(), "--force"], check=True)
    socket, stopping = _RUN / "api.sock", threading.Event()
    checker = threading.Thread(target=_check_health, args=[stopping])
    command = ["podman", "system", "service", "--time=0", f"unix://{socket}"]
    with subprocess.Popen(command) as process:
        try:
            wait_until(socket.exists)
            checker.start()
            yield f"unix://{socket}"
        finally:
            stopping.set()
            process.terminate()


def _check_health(stopping: threading.Event) -> None:
    """Run the containers' health checks, which Podman leaves to systemd's timers."""
    while not stopping.wait(2):
        for state in ("starting", "unhealthy"):
            listing = ["podman", "ps", "--quiet", f"--filter=health={state}"]
            for name in subprocess.run(listing, capture_output=True, text=True).stdout.split():
                subprocess.run(["podman", "healthcheck", "run", name], capture_output=True)
