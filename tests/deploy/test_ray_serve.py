"""The shipped Ray Serve configuration, on a cluster of one node that stays on loopback."""

import contextlib
import importlib.util
import ipaddress
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.bundles import parrot_bundle
from tests.support.server import ServerAt, free_port, wait_until

RAY = Path(__file__).parents[2] / "deploy/ray"

# `serve run`, but on a small cluster without the dashboard.
DRIVER = """
import sys, ray
from ray.serve.scripts import cli
ray.init(address="local", namespace="serve", include_dashboard=False, num_cpus=2, num_gpus=0,
         object_store_memory=100_000_000, _temp_dir=sys.argv[2])
cli(["run", sys.argv[1]])
"""

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
psutil = pytest.importorskip("psutil")


@contextlib.contextmanager
def two_replicas(folder: Path) -> Iterator[tuple[ServerAt, subprocess.Popen]]:
    config, port = yaml.safe_load((RAY / "serve.yaml").read_text()), free_port()
    config["http_options"]["port"] = port
    [application] = config["applications"]
    model = parrot_bundle(folder / "parrot").path
    application["runtime_env"]["env_vars"] = {"DRAGOMAN_MODEL": str(model)}
    application["deployments"][0]["ray_actor_options"]["num_cpus"] = 1
    application["deployments"][0]["autoscaling_config"] |= {"min_replicas": 2, "max_replicas": 2}
    (folder / "serve.yaml").write_text(yaml.safe_dump(config))
    # Despite its name, this is what keeps Ray on loopback on any system.
    variables = os.environ | {"HOME": str(folder), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    url = f"http://127.0.0.1:{port}"
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory() as short, httpx.Client(base_url=url, trust_env=False) as web:
        web.timeout = 60
        command = [RAY / "offline", sys.executable, "-c", DRIVER, folder / "serve.yaml", short]
        driver = subprocess.Popen(
            command, env=variables, stdin=subprocess.DEVNULL, start_new_session=True
        )
        try:
            yield ServerAt(url, web), driver
        finally:
            for process in cluster(driver):
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            driver.wait()


def cluster(driver) -> Iterator:
    """The driver and all that it started, orphans included, which share its session id."""
    for process in psutil.process_iter():
        with contextlib.suppress(ProcessLookupError):
            if process.pid and os.getsid(process.pid) == driver.pid:
                yield process


def replicas(driver) -> list:
    found = []
    for process in cluster(driver):
        with contextlib.suppress(psutil.Error):
            if "ServeReplica" in " ".join(process.cmdline()):
                found.append(process)
    return found


def addresses_in_use(driver) -> set:
    addresses = set()
    for process in cluster(driver):
        with contextlib.suppress(psutil.Error):
            for each in process.net_connections("tcp"):
                addresses |= {
                    ipaddress.ip_address(end.ip) for end in (each.laddr, each.raddr) if end
                }
    return {getattr(address, "ipv4_mapped", None) or address for address in addresses}


def test_two_replicas_keep_answering_when_one_is_killed(tmp_path):
    with two_replicas(tmp_path) as (server, driver):
        started = set()

        def both_answer() -> bool:
            assert driver.poll() is None
            with contextlib.suppress(httpx.ConnectError, httpx.ReadTimeout):
                if server.client.get("/ready").is_success:
                    started.add(server.metric("dragoman_process_start_time_seconds"))
            return len(started) == 2

        wait_until(both_answer, pause=0.25, patience=400)
        expected = server.translate().json()
        assert server.client.get("/info").json()["workers"] == 1
        assert all(address.is_loopback for address in addresses_in_use(driver))

        victim, _ = replicas(driver)
        victim.kill()
        replies = [server.translate() for _ in range(30)]
        # A request that was routed before Ray noticed may fail. The rest find the survivor.
        assert sum(not reply.is_success for reply in replies) <= 1
        assert replies[-1].json() == expected
