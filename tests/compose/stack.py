"""The shipped Compose files in a folder of their own, beside a mirror of Mozilla's registry."""

import json
import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import yaml

from tests.compose.podman import OPEN_FILES, PROCESSES
from tests.support.firefox import real_firefox_folder
from tests.support.mirror import Mirror
from tests.support.server import free_port, wait_until

ROOT = Path(__file__).parents[2]
IMAGE = "dragoman:compose-test"  # so that the user's own dragoman:cpu stays as it is
ENGINE_VARIABLE = "DRAGOMAN_TEST_ENGINE"  # docker, podman or stand-ins

_PORTS = ("DRAGOMAN_PORT", "PROMETHEUS_PORT", "GRAFANA_PORT", "LOCUST_PORT")


class Stack:
    def __init__(self, folder: Path, engine: str, choices: dict[str, str]) -> None:
        self.folder = folder
        self._program = ["docker", "compose"] if engine == "docker" else ["docker-compose"]
        self._ports = {name: free_port() for name in _PORTS}
        self.api = self.client("DRAGOMAN_PORT")
        for name in ("deploy", "loadtest"):
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "docker-compose.yml", folder)
        (folder / "models").mkdir()
        (folder / "docker-compose.override.yml").write_text(yaml.safe_dump(_override(engine)))
        _write_mirror(folder / "mirror")
        variables = {
            "COMPOSE_PROJECT_NAME": f"dragoman-test-{secrets.token_hex(4)}",
            "DRAGOMAN_FIREFOX_REGISTRY": "http://mirror:8080/models.json",
            "HF_HUB_OFFLINE": "1",
        }
        lines = (f"{name}={value}\n" for name, value in (variables | self._ports | choices).items())
        (folder / ".env").write_text("".join(lines))

    def client(self, port: str) -> httpx.Client:
        url = f"http://127.0.0.1:{self._ports[port]}"
        return httpx.Client(base_url=url, timeout=300, trust_env=False)

    def compose(self, *arguments: str) -> str:
        """Run a Compose command, and give its output. Fails if it does."""
        # Variables of the shell would win over .env.
        kept = ("PATH", "HOME", "DOCKER_", "XDG_RUNTIME_DIR")
        variables = {name: value for name, value in os.environ.items() if name.startswith(kept)}
        result = subprocess.run(
            [*self._program, *arguments],
            cwd=self.folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert result.returncode == 0, f"{arguments}:\n{result.stdout}{result.stderr}"
        return result.stdout

    def up(self, *services: str) -> None:
        self.compose("up", "--detach", "--no-build", *services)
        wait_for(lambda: self.api.get("/health").is_success)

    def inside(self, *command: str) -> str:
        return self.compose("exec", "--no-TTY", "dragoman", *command)

    def state(self, service: str) -> dict:
        return json.loads(self.compose("ps", "--all", "--format=json", service))

    def empty_the_store(self) -> None:
        """Delete what is in ./models, which belongs to the server's user."""
        options = ("--rm", "--no-deps", "--entrypoint=find")
        self.compose("run", *options, "dragoman", "/models", "-mindepth", "1", "-delete")


@contextmanager
def new_stack(folder: Path, engine: str, **choices: str) -> Iterator[Stack]:
    """A stack that is not up yet, and is removed afterwards. Keywords are lines of .env."""
    stack = Stack(folder, engine, choices)
    try:
        yield stack
    finally:
        print(stack.compose("logs", "--tail=15"))  # pytest shows this if a test has failed
        try:
            stack.compose("stop", "--timeout=5")
            stack.empty_the_store()
        finally:
            stack.compose("--profile=*", "down", "--volumes", "--remove-orphans")


def wait_for(condition) -> None:
    """Wait for a condition that asks a server, which may not be listening yet."""

    def holds() -> bool:
        with suppress(httpx.TransportError):
            return condition()
        return False

    wait_until(holds, pause=0.5)


def _override(engine: str) -> dict:
    shipped = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    services = {name: {} for name in shipped}
    services["dragoman"]["image"] = IMAGE
    services["mirror"] = {
        "image": shipped["share-models"]["image"],
        "command": ["httpd", "-f", "-p", "8080", "-h", "/mirror"],
        "volumes": ["./mirror:/mirror:ro"],
        "stop_signal": "SIGKILL",
    }
    if engine != "docker":
        services["dragoman"]["ulimits"] = {"nofile": OPEN_FILES, "nproc": PROCESSES}
        for name, service in shipped.items():
            services[name]["logging"] = {"driver": "json-file"}  # Podman has no `local`
            # Docker's default. Through its Docker API, Podman 4 would kill at once.
            services[name]["stop_grace_period"] = service.get("stop_grace_period", "10s")
    if engine == "stand-ins":
        services["grafana"]["profiles"] = ["absent"]
    return {"services": services}


def _write_mirror(folder: Path) -> None:
    mirror = Mirror()
    mirror.publish("en-pt", real_firefox_folder("enpt"))
    mirror.stop()  # containers cannot reach the host's loopback, so one of them serves the files
    registry = {"baseUrl": "./", "models": mirror.models}
    for name, content in (mirror.files | {"models.json": json.dumps(registry).encode()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
