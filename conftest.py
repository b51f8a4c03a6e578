import pytest


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    """The examples and tests show the defaults, whatever the shell has set."""
    monkeypatch.delenv("GAUSSYM_BACKEND", raising=False)
    monkeypatch.delenv("GAUSSYM_BUDGET", raising=False)
    monkeypatch.setenv("COLUMNS", "100")
