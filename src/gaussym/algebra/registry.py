"""Find backends through entry points, without importing an engine until it is chosen."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from gaussym.algebra.backend import Backend
from gaussym.errors import BackendError, unknown

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

BackendLike: TypeAlias = "str | Backend[Any] | None"


def available_backends() -> list[str]:
    """The names of the installed backends.

    >>> {"flint", "symengine", "sympy"} <= set(available_backends())
    True
    """
    return sorted(_entry_points())


def default_name() -> str:
    return os.environ.get("GAUSSYM_BACKEND") or "flint"


def get_backend(backend: BackendLike = None) -> Backend[Any]:
    """The backend of this name; by default that of `GAUSSYM_BACKEND`, else FLINT.

    >>> get_backend("sympy")
    <gaussym backend 'sympy'>
    """
    if isinstance(backend, Backend):
        return backend
    if backend is None:
        backend = default_name()
    if not isinstance(backend, str):
        raise BackendError(f"a backend is a name or a Backend instance, not {backend!r}")
    return _load(backend)


def portable(backend: Backend[Any]) -> BackendLike:
    """What to store for a backend: its name if it is the registry's own, else itself."""
    name = getattr(backend, "name", None)
    return name if name in _entry_points() and _load(name) is backend else backend


@cache
def _entry_points() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="gaussym.backends")}


@cache
def _load(name: str) -> Backend[Any]:
    if name not in _entry_points():
        raise BackendError(unknown("backend", name, available_backends()))
    point = _entry_points()[name]
    try:
        backend = point.load()()
    except Exception as error:
        remedy = f"pip install --force-reinstall {_requirement(point, error)}"
        raise BackendError(f"the {name} backend cannot load ({error}); run: {remedy}") from error
    if not isinstance(backend, Backend):
        raise BackendError(f"the entry point of the {name} backend is not a Backend class")
    return backend


def _requirement(point: EntryPoint, error: Exception) -> str:
    """What to install: the backend's requirement that failed to import, else its own package."""
    if point.dist is None:
        return point.module
    missing = (getattr(error, "name", None) or point.name).partition(".")[0]
    required = (re.split(r"[^\w.-]", line)[0] for line in point.dist.requires or ())
    return next((package for package in required if missing in package), point.dist.name)
