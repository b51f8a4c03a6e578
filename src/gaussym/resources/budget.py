"""The budget of a derivation: its memory and, where that fills too slowly, its work."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from math import inf
from typing import ParamSpec, TypeVar

from gaussym.errors import ModelError, TooLargeError
from gaussym.resources.memory import Bound, release, usage

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

GIGABYTE = 10**9
DEFAULT_GIGABYTES = 2.0

# An engine that is denied memory aborts the process, and a derivation overshoots between two
# readings. So it gets only a share of what the system has left.
_SHARE = 0.75
_SPARE_BYTES = 16_000_000
_LEAST_BYTES = 1_000_000  # however little is left, a small result is worth trying

# A part's own working memory is several times its size, and a small part is always worth trying.
_WORKING_COPIES = 8
_LEAST_PART_BYTES = 128_000_000

# An elimination that multiplies long formulas only to cancel most of the product can run for hours
# before it fills the memory. So the budget bounds the products of terms too.
_PRODUCTS_PER_GIGABYTE = 500_000_000  # about five seconds on FLINT
_LIMITED_SHARE = 0.1

_RAISE_THE_BUDGET = "raise the budget with gs.budget(gigabytes), --budget or GAUSSYM_BUDGET"
_ASK_FOR_LESS = (
    "For a model, take the derivation instead, with g.steps or --form steps. "
    "Or ask for fewer variables with cov(x, y), marginal(names) or --keep, "
    "put numbers in first with subs(...) or --set"
)


@dataclass
class _Work:
    products: float = 0
    share: float = 1
    """Of the products that the budget allows."""


@dataclass
class _Meter(_Work):
    baseline: int | None = None
    weight: float = 1
    """How many bytes of the budget each byte stands for."""


_gigabytes: ContextVar[float | None] = ContextVar("gigabytes", default=None)
_meter: ContextVar[_Meter | None] = ContextVar("meter", default=None)
_part: ContextVar[_Meter | None] = ContextVar("part", default=None)
_work: ContextVar[_Work | None] = ContextVar("work", default=None)


@contextmanager
def budget(gigabytes: float) -> Iterator[None]:
    """Let each derivation in this block take so much memory, and work in proportion.

    Outside such a block the budget is `GAUSSYM_BUDGET` gigabytes, else 2. It is never more than
    the process can get.

    >>> import gaussym as gs
    >>> with gs.budget(0.001):
    ...     gs.Matrix([["(a + b + c)^500"]])
    Traceback (most recent call last):
    gaussym.errors.TooLargeError: the result would pass the memory budget of 0.001 GB...
    """
    token = _gigabytes.set(_positive(gigabytes, "the budget"))
    try:
        yield
    finally:
        _gigabytes.reset(token)


def derivation(function: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Make all the work of one call, nested derivations included, share one budget.

    A refusal comes without the frames below this call. They hold all that was computed, and a
    notebook keeps tracebacks.
    """

    @wraps(function)
    def metered(*args: Arguments.args, **kwargs: Arguments.kwargs) -> T:
        if _meter.get() is not None:
            return function(*args, **kwargs)
        token = _meter.set(meter := _Meter())
        try:
            return function(*args, **kwargs)
        except TooLargeError as error:
            refusal = error.with_traceback(None)
            refusal.__cause__ = refusal.__context__ = None
        except MemoryError:
            refusal = TooLargeError(f"the process ran out of memory. {_ASK_FOR_LESS}")
        finally:
            _meter.reset(token)
        if meter.baseline is not None:
            release()
        raise refusal

    return metered


@contextmanager
def one_of(copies: float) -> Iterator[None]:
    """Derive a part that the result will hold so many times, and refuse early if it cannot."""
    weight = copies / _WORKING_COPIES
    token = _part.set(_Meter(weight=weight) if weight > 1 else _part.get())
    try:
        yield
    finally:
        _part.reset(token)


@contextmanager
def limited_work() -> Iterator[None]:
    """Allow this block less work: it is for formulas that are either quick or out of reach."""
    token = _work.set(_Work(share=_LIMITED_SHARE))
    try:
        yield
    finally:
        _work.reset(token)


def spend(products: int) -> None:
    """Refuse to go on if so many more products of terms pass the running derivation's limit."""
    if work := _work.get() or _meter.get():
        work.products += products
        if work.products > (most := setting() * _PRODUCTS_PER_GIGABYTE * work.share):
            raise TooLargeError(
                f"the formula would take more than the {most:,.0f} products of terms that a "
                f"budget of {setting():g} GB allows. {_ASK_FOR_LESS}, or {_RAISE_THE_BUDGET}"
            )


def remaining() -> float:
    """The bytes that the running derivation may still take."""
    return _tightest().room


def reserve(size: float) -> None:
    """Refuse to go on unless `size` more bytes fit in the budget."""
    bound = _tightest()
    if size > bound.room:
        raise TooLargeError(
            f"the result would pass {bound.name}. {_ASK_FOR_LESS}, or {bound.remedy}"
        )


def _tightest() -> Bound:
    """The budget or the system's limit, whichever leaves the running derivation less.

    What it holds is read from the operating system: counting terms would miss long coefficients,
    and would charge for intermediate results that are long freed.
    """
    resident, system = usage()
    meter = _meter.get() or _Meter()
    if meter.baseline is None:
        meter.baseline = resident
    taken = max(0, resident - meter.baseline)
    allowed = setting() * GIGABYTE
    possible = max(_LEAST_BYTES, _SHARE * (system.room + taken - _SPARE_BYTES))
    room = min(allowed, possible) - taken
    if part := _part.get():
        part.baseline = resident if part.baseline is None else part.baseline
        share = max(min(allowed, possible) / part.weight, _LEAST_PART_BYTES)
        room = min(room, share - (resident - part.baseline))
    if possible < allowed:
        name = f"the {possible / GIGABYTE:.2g} GB that it can have within {system.name}"
        return Bound(room, name, system.remedy)
    return Bound(room, f"the memory budget of {setting():g} GB", _RAISE_THE_BUDGET)


def setting() -> float:
    """The budget in gigabytes, as the user set it."""
    default = os.environ.get("GAUSSYM_BUDGET") or DEFAULT_GIGABYTES
    return _gigabytes.get() or _positive(default, "GAUSSYM_BUDGET")


def _positive(value: float | str, what: str) -> float:
    try:
        if 0 < float(value) <= inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ModelError(f"{what} must be a positive number of gigabytes, not {value!r}")
