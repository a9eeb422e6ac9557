import os

import pytest

from dragoman.engine.machine import cuda, hardware
from dragoman.engine.machine.planning import MB, make_plan
from dragoman.engine.settings import EngineSettings
from dragoman.errors import DeviceError, InputError


def plan(bundle, models=1, device="cpu", precision="int8", **settings):
    settings = EngineSettings(**{"threads": 2} | settings)
    return make_plan([bundle.manifest] * models, settings, device, precision)


def test_models_share_one_budget_by_taking_smaller_batches(t5_small):
    one, two = (plan(t5_small, models, memory_mb=700) for models in (1, 2))
    assert one.models[0].main.rows > two.models[0].main.rows
    assert max(one.total_bytes, two.total_bytes) <= 700 * MB


def test_a_gpu_plan_follows_what_the_card_has_free(t5_small, monkeypatch):
    rows = []
    for free_mb in (40_000, 4_000):
        monkeypatch.setattr(cuda, "free_memory", lambda free_mb=free_mb: free_mb * MB)
        found = plan(t5_small, device="cuda", precision="float16")
        assert found.workers == 2 and found.total_bytes < free_mb * MB
        rows.append(found.models[0].main.rows)
    assert rows[0] == 1024 > rows[1] > 100


def test_too_little_memory_names_the_settings(t5_small):
    with pytest.raises(DeviceError, match=r"100 MB may be used.*--memory-mb.*--segment-tokens"):
        plan(t5_small, memory_mb=100)


@pytest.mark.parametrize("setting", [{"threads": 0}, {"segment_tokens": 3}, {"memory_mb": "1G"}])
def test_a_setting_out_of_range_is_named(t5_small, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        plan(t5_small, **setting)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "10000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert hardware.usable_cores(tmp_path) == cores


def test_a_containers_limit_bounds_the_memory(tmp_path):
    (tmp_path / "memory.max").write_text(f"{300 * MB}\n")
    assert hardware.usable_memory(tmp_path) == 300 * MB
