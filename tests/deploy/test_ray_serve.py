"""The shipped Ray Serve configuration, on a cluster of one node.

Each replica opens a port on every interface, and Ray has no setting for that. So the cluster runs
in a network namespace that has only loopback. A process namespace ends all of it with the test.
"""

import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.bundles import parrot_bundle
from tests.support.server import ServerAt, wait_until

ROOT = Path(__file__).parents[2]
URL = "http://127.0.0.1:8000"

ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
]
# `serve run`, but on a small cluster without the dashboard.
DRIVER = """
import sys, ray
from ray.serve.scripts import cli
ray.init(address="local", namespace="serve", include_dashboard=False, num_cpus=2, num_gpus=0,
         object_store_memory=100_000_000, _temp_dir=sys.argv[1])
cli(["run", sys.argv[1] + "/serve.yaml"])
"""


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
def test_two_replicas_keep_answering_when_one_is_killed():
    if not shutil.which("unshare") or subprocess.call([*ISOLATED, "true"]):
        pytest.skip("needs Linux namespaces, and iproute2: run .ci/install-tools")
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory() as folder:
        write_config(Path(folder))
        command = [*ISOLATED, sys.executable, "-m", "tests.deploy.test_ray_serve", folder]
        subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, timeout=600, check=True)


def write_config(folder: Path) -> None:
    config = yaml.safe_load((ROOT / "deploy/ray/serve.yaml").read_text())
    [application] = config["applications"]
    model = parrot_bundle(folder / "parrot").path
    application["runtime_env"]["env_vars"] = {
        "DRAGOMAN_MODEL": str(model),
        "DRAGOMAN_DEVICE": "cpu",
        "DRAGOMAN_DATABASE_URL": f"sqlite:///{folder}/shared.db",
    }
    [deployment] = application["deployments"]
    deployment["ray_actor_options"]["num_cpus"] = 1
    deployment["autoscaling_config"] |= {"min_replicas": 2, "max_replicas": 2}
    (folder / "serve.yaml").write_text(yaml.safe_dump(config))


def kill_one_of_two_replicas(folder: str) -> None:
    """Runs inside the namespaces, where the only processes to be seen are the cluster's."""
    import psutil

    assert os.getpid() == 1
    # Despite its name, the second makes Ray use loopback and not look for an outside address.
    variables = os.environ | {"HOME": folder, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    command = [ROOT / "deploy/ray/offline", sys.executable, "-c", DRIVER, folder]
    driver = subprocess.Popen(command, env=variables)
    server = ServerAt(URL, httpx.Client(base_url=URL, trust_env=False, timeout=60))
    start_times = set()

    def both_answer() -> bool:
        assert driver.poll() is None
        with contextlib.suppress(httpx.ConnectError, httpx.ReadTimeout):
            if server.client.get("/ready").is_success:
                start_times.add(server.metric("dragoman_process_start_time_seconds"))
        return len(start_times) == 2

    wait_until(both_answer, pause=0.25, patience=400)
    expected = server.translate().json()
    assert expected["translatedText"]
    assert server.client.get("/info").json()["workers"] == 1
    pair, file = {"source": "en", "target": "de"}, {"file": ("a.txt", "Hello.")}
    link = server.client.post("/translate_file", data=pair, files=file).json()["translatedFileUrl"]
    assert {server.client.get(link).text for _ in range(10)} == {expected["translatedText"]}

    processes = psutil.process_iter(["cmdline"])
    victim, _ = (each for each in processes if "ServeReplica" in str(each.info["cmdline"]))
    assert_its_open_port_needs_the_token(victim)
    victim.kill()
    replies = [server.translate() for _ in range(30)]
    # A request that was routed before Ray noticed may fail. The rest find the survivor.
    assert sum(not reply.is_success for reply in replies) <= 1
    assert replies[-1].json() == expected


def assert_its_open_port_needs_the_token(replica) -> None:
    import grpc
    from ray.serve.generated.serve_pb2 import ASGIRequest
    from ray.serve.generated.serve_pb2_grpc import ASGIServiceStub

    [port] = {
        each.laddr.port
        for each in replica.net_connections()
        if each.status == "LISTEN" and each.laddr.ip in ("::", "0.0.0.0")
    }
    options = [("grpc.enable_http_proxy", 0)]
    with (
        grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel,
        pytest.raises(grpc.RpcError) as refusal,
    ):
        ASGIServiceStub(channel).HandleRequest(ASGIRequest(), timeout=60)
    assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED


if __name__ == "__main__":
    kill_one_of_two_replicas(sys.argv[1])
