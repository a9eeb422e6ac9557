"""What can be checked about the containers without an engine. `tests/compose` runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from dragoman.server.settings import ServerSettings
from dragoman.translating.translators.remote.endpoint import parse_endpoint
from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server, wait_until

ROOT = Path(__file__).parents[2]
SERVER_ID = 10001

needs_compose = pytest.mark.skipif(
    not shutil.which("docker-compose"), reason="needs docker-compose: run .ci/install-tools"
)


def services(folder: Path, *options: str, dot_env: str | None = None) -> dict:
    """As Compose understands a fresh clone."""
    for name in ("docker-compose.yml", "docker-compose.gpu.yml"):
        shutil.copy(ROOT / name, folder)
    if dot_env is not None:
        (folder / ".env").write_text(dot_env)
    command = ["docker-compose", *options, "config", "--format", "json"]
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


@needs_compose
def test_the_default_needs_no_choices_and_stays_on_loopback(tmp_path):
    assert set(services(tmp_path)) == {"dragoman", "share-models", "prometheus", "grafana"}
    every = services(tmp_path, "--profile", "loadtest")
    ports = [port for service in every.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 4
    assert "deploy" not in every["dragoman"]
    mounts = [each for service in every.values() for each in service["volumes"]]
    for folder in (Path(each["source"]) for each in mounts if each["type"] == "bind"):
        assert (ROOT / folder.relative_to(tmp_path)).is_dir()
    minutes, seconds = re.findall(r"\d+", every["dragoman"]["stop_grace_period"])
    assert 60 * int(minutes) + int(seconds) > ServerSettings().deadline


@needs_compose
def test_every_setting_can_be_chosen_in_dot_env(tmp_path):
    names = {f"DRAGOMAN_{name.upper()}" for name in ServerSettings.model_fields}
    names |= {"FORWARDED_ALLOW_IPS", "HF_TOKEN", "HF_HUB_OFFLINE", "DRAGOMAN_OPENAI_API_KEY"}
    names.add("DRAGOMAN_FONTS")
    chosen = dict.fromkeys(names - {"DRAGOMAN_HOST", "DRAGOMAN_PORT"}, "chosen")
    lines = [f"{name}={value}" for name, value in chosen.items()]
    dot_env = "\n".join([*lines, "DRAGOMAN_HOST=0.0.0.0", "DRAGOMAN_PORT=5000"])
    server = services(tmp_path, dot_env=dot_env)["dragoman"]
    scraped = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    [target] = scraped["scrape_configs"][0]["static_configs"][0]["targets"]
    chosen["DRAGOMAN_METRICS_PORT"] = target.removeprefix("dragoman:")  # the one that is fixed
    assert {name: value for name, value in server["environment"].items() if value} == chosen
    [port] = server["ports"]
    assert (port["host_ip"], port["published"], port["target"]) == ("0.0.0.0", "5000", 8000)


@needs_compose
@pytest.mark.parametrize(
    ("dot_env", "status"),
    [
        (None, 503),  # the image alone
        ("", 200),
        ("DRAGOMAN_HOST=0.0.0.0", 503),
        ("DRAGOMAN_HOST=0.0.0.0\nDRAGOMAN_REQUIRE_KEY=false", 200),
    ],
)
def test_beyond_loopback_a_key_is_needed(tmp_path, monkeypatch, dot_env, status):
    name = "DRAGOMAN_REQUIRE_KEY"
    value = re.search(rf"^ +{name}=(\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1]
    if dot_env is not None:
        value = services(tmp_path, dot_env=dot_env)["dragoman"]["environment"][name]
    monkeypatch.setenv(name, value)
    with running_server(ScriptedService(), wait=False) as server:
        wait_until(lambda: server.client.get("/health").is_success)
        assert server.translate().status_code == status


@needs_compose
def test_the_record_of_keys_has_a_volume_of_its_own(tmp_path):
    folder = re.search(r"XDG_STATE_HOME=(\S+)", (ROOT / "Dockerfile").read_text())[1]
    mounts = services(tmp_path)["dragoman"]["volumes"]
    assert [each["type"] for each in mounts if each["target"] == folder] == ["volume"]


@needs_compose
def test_the_postgres_profile_works_from_the_example(tmp_path):
    example = (ROOT / ".env.example").read_text().replace("#DRAGOMAN_DATABASE", "DRAGOMAN_DATABASE")
    dot_env = example.replace("#POSTGRES_PASSWORD=", "POSTGRES_PASSWORD=chosen")
    every = services(tmp_path, "--profile", "postgres", dot_env=dot_env)
    account = every["postgres"]["environment"]
    url = "postgresql://{POSTGRES_USER}:{POSTGRES_PASSWORD}@postgres/{POSTGRES_USER}"
    assert every["dragoman"]["environment"]["DRAGOMAN_DATABASE_URL"] == url.format(**account)
    assert "ports" not in every["postgres"]


@needs_compose
def test_the_llama_profile_works_from_the_example(tmp_path):
    example = (ROOT / ".env.example").read_text().replace("#DRAGOMAN_ESCALATE", "DRAGOMAN_ESCALATE")
    every = services(tmp_path, "--profile", "llama", dot_env=example)
    endpoint = parse_endpoint(every["dragoman"]["environment"]["DRAGOMAN_ESCALATE_TO"])
    llama = every["llama"]["environment"]
    assert endpoint.url == f"http://llama:{llama['LLAMA_ARG_PORT']}/v1"
    assert endpoint.options.concurrency == int(llama["LLAMA_ARG_N_PARALLEL"])
    assert "ports" not in every["llama"]


@needs_compose
def test_the_override_adds_a_gpu(tmp_path):
    files = ("-f", "docker-compose.yml", "-f", "docker-compose.gpu.yml")
    server = services(tmp_path, *files)["dragoman"]
    assert server["build"]["target"] == server["environment"]["DRAGOMAN_DEVICE"] == "cuda"
    assert server["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"


@needs_compose
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to act as other users")
def test_the_store_becomes_writable_whoever_owns_it(tmp_path):
    store = tmp_path / "models"
    store.mkdir(mode=0o700)
    os.chown(store, 1234, 1234)

    def server_can_write() -> bool:
        as_server = {"user": SERVER_ID, "group": SERVER_ID, "extra_groups": []}
        command = ["mkdir", "bundle"]
        return not subprocess.run(command, cwd=store, capture_output=True, **as_server).returncode

    assert not server_can_write()
    command = services(tmp_path)["share-models"]["command"]
    subprocess.run([part.replace("/models", str(store)) for part in command], check=True)
    assert server_can_write()
    assert store.stat().st_uid == 1234


def test_the_health_check_follows_the_server():
    dockerfile = (ROOT / "Dockerfile").read_text()
    _, *arguments = json.loads(re.search(r"HEALTHCHECK.*\n\s*CMD (.*)", dockerfile)[1])
    service = ScriptedService()
    with running_server(service) as server:
        command = [sys.executable, *arguments]
        variables = {"DRAGOMAN_PORT": str(server.client.base_url.port)}
        assert subprocess.run(command, env=variables).returncode == 0
        service.status = replace(service.status, alive=False)
        assert subprocess.run(command, env=variables).returncode == 1


@pytest.mark.skipif(not shutil.which("hadolint"), reason="needs hadolint")
def test_hadolint_finds_nothing():
    result = subprocess.run(["hadolint", ROOT / "Dockerfile"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
