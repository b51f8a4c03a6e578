import gc

import pytest


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    """The examples and tests show the defaults, whatever the shell has set."""
    monkeypatch.delenv("GAUSSYM_BACKEND", raising=False)
    monkeypatch.delenv("GAUSSYM_BUDGET", raising=False)
    monkeypatch.setenv("COLUMNS", "100")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on every core. Chosen files, and so the benchmarks, run on one."""
    return 0 if config.option.file_or_dir else None


def pytest_collection_finish():
    """The tests and their modules live to the end, so the garbage collector need not visit them."""
    gc.freeze()
