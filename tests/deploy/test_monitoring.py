"""The shipped configuration, with a real Prometheus that scrapes a real server."""

import contextlib
import json
import math
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.bundles import parrot_bundle
from tests.support.server import free_port, running_server, wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"
OTHER_SITE = {"origin": "https://other.example"}

pytestmark = pytest.mark.skipif(
    not (shutil.which("prometheus") and shutil.which("promtool")),
    reason="needs Prometheus: run .ci/install-tools",
)


@pytest.mark.parametrize("command", ["check config prometheus.yml", "test rules alerts.test.yml"])
def test_promtool_agrees(command):
    arguments = ["promtool", *command.split()]
    result = subprocess.run(arguments, cwd=DEPLOY / "prometheus", capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@contextlib.contextmanager
def prometheus_scraping(url: str, folder: Path):
    """Yields a function that returns the values of a query."""
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "200ms"
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [url.removeprefix("http://")]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    process = subprocess.Popen(["prometheus", f"--web.listen-address={address}", *_in(folder)])

    def query(expression: str) -> list[float]:
        with contextlib.suppress(httpx.ConnectError):
            reply = client.get("/api/v1/query", params={"query": expression}, headers=OTHER_SITE)
            assert "access-control-allow-origin" not in reply.headers
            if reply.status_code != 503:  # still starting
                return [float(each["value"][1]) for each in reply.json()["data"]["result"]]
        return []

    try:
        with httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60) as client:
            yield query
    finally:
        process.kill()
        process.wait()


def _in(folder: Path) -> list[str]:
    """Compose's options, with its paths moved into a folder."""
    compose = yaml.safe_load((DEPLOY.parent / "docker-compose.yml").read_text())
    options = compose["services"]["prometheus"]["command"]
    return [re.sub("=(/etc)?/prometheus", f"={folder}", option) for option in options]


def test_every_panel_has_data_and_every_alert_names_real_series(tmp_path):
    dashboard = json.loads((DEPLOY / "grafana/dashboards/dragoman.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    names = set(re.findall(r"dragoman_\w+", (DEPLOY / "prometheus/alerts.yml").read_text()))
    assert queries
    assert names
    with (
        running_server([parrot_bundle(tmp_path / "parrot")]) as server,
        prometheus_scraping(server.url, tmp_path) as query,
    ):
        server.translate("Hello.")
        wait_until(lambda: query('up{job="dragoman"}') == [1], pause=0.2)
        server.translate(["Hello.", "The house is wonderful."])
        wait_until(lambda: query('dragoman_sentences_total{outcome="finished"} > 1'), pause=0.2)
        wait_until(
            lambda: query('dragoman_request_duration_seconds_count{route="/translate"} == 2'),
            pause=0.2,
        )
        for expression in [*queries, *names]:
            values = query(expression.replace("$__rate_interval", "5m"))
            assert values, expression
            assert all(map(math.isfinite, values)), expression
        assert query("dragoman_cache_hits_total") == [1]
        assert query("ALERTS") == []
