import ctypes
import logging

import pytest

from dragoman.engine.loading.devices import choose_device
from dragoman.engine.settings import EngineSettings
from dragoman.errors import DeviceError, InputError


@pytest.fixture(autouse=True)
def _no_driver(monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", lambda _, load=ctypes.CDLL: load("no-such-library"))


def test_auto_says_why_it_chose_the_cpu(caplog):
    with caplog.at_level(logging.INFO, "dragoman"):
        assert choose_device(EngineSettings()) == ("cpu", "int8")
    assert "on the CPU, because no NVIDIA driver was found" in caplog.text


def test_cuda_never_falls_back():
    with pytest.raises(DeviceError, match="no NVIDIA driver"):
        choose_device(EngineSettings(device="cuda"))
    with pytest.raises(DeviceError, match="int8 runs only on the CPU"):
        choose_device(EngineSettings(device="cuda", precision="int8"))


def test_an_unknown_choice_lists_the_known():
    with pytest.raises(InputError, match="'auto', 'cpu' or 'cuda'"):
        choose_device(EngineSettings(device="gpu"))
