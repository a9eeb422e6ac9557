"""The shipped Ray Serve configuration, on a cluster of one node with PostgreSQL.

Each replica opens a port on every interface, and Ray has no setting for that. So the cluster runs
in a network namespace that has only loopback. A process namespace ends all of it with the test.
"""

import contextlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import psutil
import pytest
import yaml

from tests.support.bundles import parrot_bundle
from tests.support.large_model import Reply, ScriptedLargeModel
from tests.support.postgresql import running_postgresql
from tests.support.server import ServerAt, wait_until

ROOT = Path(__file__).parents[2]
URL = "http://127.0.0.1:8000"
PAIR = {"source": "en", "target": "de"}
SUCCESS_WITH_KEY = re.compile(r'"caller": "wiki".*"route": "/translate", "status": 200')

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
def test_two_replicas_share_a_database_and_survive_the_loss_of_one():
    if not shutil.which("unshare") or subprocess.call([*ISOLATED, "true"]):
        pytest.skip("needs Linux namespaces, and iproute2: run .ci/install-tools")
    # Ray's sockets need a shorter path than pytest's folders have.
    with running_postgresql() as postgresql, tempfile.TemporaryDirectory() as folder:
        url = postgresql.by_socket(postgresql.new_database())
        command = [*ISOLATED, sys.executable, "-m", "tests.deploy.test_ray_serve", folder, url]
        subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, timeout=600, check=True)


def write_config(folder: Path, database_url: str, large: ScriptedLargeModel) -> None:
    config = yaml.safe_load((ROOT / "deploy/ray/serve.yaml").read_text())
    [application] = config["applications"]
    small = parrot_bundle(folder / "parrot").path
    application["runtime_env"]["env_vars"] = {
        "DRAGOMAN_MODEL": f"{small},{large.ref('languages=en+fr')}",
        "DRAGOMAN_DEVICE": "cpu",
        "DRAGOMAN_DATABASE_URL": database_url,
    }
    [deployment] = application["deployments"]
    deployment["ray_actor_options"]["num_cpus"] = 1
    deployment["autoscaling_config"] |= {"min_replicas": 2, "max_replicas": 2}
    (folder / "serve.yaml").write_text(yaml.safe_dump(config))


def use_the_cluster(folder: str, database_url: str) -> None:
    """Runs inside the namespaces, where the only processes to be seen are the cluster's."""
    assert os.getpid() == 1
    large = ScriptedLargeModel()
    write_config(Path(folder), database_url, large)
    # Despite its name, the second makes Ray use loopback and not look for an outside address.
    variables = os.environ | {"HOME": folder, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    command = [ROOT / "deploy/ray/offline", sys.executable, "-c", DRIVER, folder]
    driver = subprocess.Popen(command, env=variables)
    server = ServerAt(URL, httpx.Client(base_url=URL, trust_env=False, timeout=60))
    start_times = set()

    def replicas_seen() -> int:
        assert driver.poll() is None
        with contextlib.suppress(httpx.ConnectError, httpx.ReadTimeout):
            if server.client.get("/ready").is_success:
                start_times.add(server.metric("dragoman_process_start_time_seconds"))
        return len(start_times)

    wait_until(lambda: replicas_seen() == 2, pause=0.25, patience=400)
    info = server.client.get("/info").json()
    assert (info["processes"], info["workers"]) == (1, 1)
    link = store_a_key_a_memory_and_a_file(server, database_url)
    assert_all_replicas_know_them(server, link)
    logs = Path(folder).glob("session_latest/logs/worker-*.err")
    assert sum(bool(SUCCESS_WITH_KEY.search(log.read_text())) for log in logs) == 2

    job, victim = start_a_job_that_hangs(server, large)
    assert_its_open_port_needs_the_token(victim)
    large.answer = lambda _: "Bonjour."
    victim.kill()
    # A request that was routed before Ray noticed may fail. The rest find the survivor.
    assert sum(not server.translate().is_success for _ in range(30)) <= 1
    wait_until(lambda: server.client.get(job).json()["status"] in ("done", "error"), pause=0.25)
    assert server.client.get(f"{job}/result").text == "Bonjour."

    wait_until(lambda: replicas_seen() == 3, pause=0.25)
    assert_all_replicas_know_them(server, link)


def store_a_key_a_memory_and_a_file(server: ServerAt, database_url: str) -> str:
    """Gives the link to the translated file."""
    command = [sys.executable, "-m", "dragoman", "keys", "add", "wiki"]
    variables = os.environ | {"DRAGOMAN_DATABASE_URL": database_url}
    key = subprocess.check_output(command, env=variables, text=True).strip()
    wait_until(lambda: all(server.translate().status_code == 400 for _ in range(20)))
    server.client.headers["Authorization"] = f"Bearer {key}"
    entries = PAIR | {"entries": [{"source": "Sign in", "target": "Anmelden"}]}
    server.client.post("/memories/shop/entries", json=entries).raise_for_status()
    form, file = PAIR | {"memory": "shop"}, {"file": ("a.txt", "Sign in")}
    return server.client.post("/translate_file", data=form, files=file).json()["translatedFileUrl"]


def assert_all_replicas_know_them(server: ServerAt, link: str) -> None:
    for _ in range(20):  # Ray picks a replica at random
        reply = server.translate(["Sign in", "Hello."], memory="shop")
        remembered, decoded = reply.json()["translatedText"]
        assert remembered == server.client.get(link).text == "Anmelden"
        assert "the" in decoded.lower()


def start_a_job_that_hangs(server: ServerAt, large: ScriptedLargeModel):
    """Gives the job's path, and the replica that is waiting for the large model."""
    large.answer = lambda _: Reply(hang=True)
    form, file = PAIR | {"target": "fr"}, {"file": ("a.txt", "Good day.")}
    job = server.client.post("/documents", data=form, files=file).json()["id"]
    wait_until(lambda: large.in_flight)
    [pid] = {
        each.pid
        for each in psutil.net_connections()
        if each.status == "ESTABLISHED" and each.raddr.port == large.server_port
    }
    return f"/documents/{job}", psutil.Process(pid)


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
    use_the_cluster(*sys.argv[1:])
