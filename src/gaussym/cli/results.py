"""The matrices that `--show` can name, and how they are printed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from gaussym.algebra import Matrix, Scalar, Value, accepted, substituted
from gaussym.cli.forms import in_form, steps_shown
from gaussym.cli.lists import nested
from gaussym.cli.sources import Source
from gaussym.errors import ModelError, unknown
from gaussym.expressions.arrays import spread
from gaussym.model.combinations import with_expressions
from gaussym.model.fixed import value_symbols, with_given_expressions
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.model.reading import Reading
from gaussym.model.variables import is_family, read_variables
from gaussym.printing.json import Document, dumps
from gaussym.printing.reading import reading_to_dict
from gaussym.printing.text import matrix_text

if TYPE_CHECKING:
    from gaussym.groups.groups import Groups
    from gaussym.steps.result import Steps


class Quantity(NamedTuple):
    method: str
    title: str
    latex: str


QUANTITIES = {
    "K": Quantity("precision", "K (precision)", "K"),
    "V": Quantity("covariance", "V (covariance)", "V"),
    "mean": Quantity("mean", "mean", r"\mu"),
    "L": Quantity("structure", "L (structure)", "L"),
    "B": Quantity("coefficients", "B (coefficients, child by parent)", "B"),
    "omega": Quantity("error_covariance", "Ω (error covariance)", r"\Omega"),
    "intercepts": Quantity("intercepts", "intercepts", "c"),
    "correlation": Quantity("correlation", "correlation", "R"),
    "log-density": Quantity("log_density_matrix", "log density", r"\log p"),
    "score": Quantity("score", "score", r"\nabla \log p"),
    "jacobian": Quantity("jacobian", "Jacobian of the observed moments", "J"),
    "information": Quantity("fisher_information", "Fisher information", r"\mathcal{I}"),
}
_STATED = ("L", "B", "omega", "intercepts")


def quantity_key(word: str, extra: Iterable[str] = ()) -> str:
    """The key that is meant, in any case, or by its method's name: V, v or covariance."""
    keys = [*QUANTITIES, *extra]
    spellings = {q.method: key for key, q in QUANTITIES.items()} | {k.lower(): k for k in keys}
    if word.lower() not in spellings:
        raise click.BadParameter(unknown("result", word, keys), param_hint="--show")
    return spellings[word.lower()]


def distribution(source: Source, given: dict[str, str | None], keep: list[str]) -> Gaussian:
    """The model after `--set`, `--given` and `--keep`. `--set` may also fill in given values."""
    gaussian = source.gaussian()
    has_observed = isinstance(gaussian, Model) or "observed" in gaussian.variables
    if keep == ["observed"] and not has_observed:
        keep = []  # only a model has latent variables
    # The expressions become equations first, so that --set reaches their coefficients.
    supplied = {name: x and nested(x) for name, x in given.items()}
    gaussian, given = with_given_expressions(gaussian, supplied)
    wider, (names,) = with_expressions(gaussian, keep)
    keep = [x for name in names for x in _kept(wider, name, given)]
    if names and not keep:
        raise ModelError(f"--keep {','.join(map(str, names))} leaves no variable; name others")
    return _at_values(wider, source, given, keep)


def _kept(gaussian: Gaussian, name: object, given: Collection[str]) -> list[str]:
    """A family, `observed` and `latent` stand for those of their variables that are not given."""
    variables = read_variables(gaussian, [name])
    return [x for x in variables if not (x in given and is_family(gaussian, name))]


def _at_values(
    gaussian: Gaussian, source: Source, given: Mapping[str, str | None], keep: list[str]
) -> Gaussian:
    if not source.values:
        return _viewed(gaussian, given, keep)
    # A given variable without a value stands as a symbol, which --set may replace.
    parameters = set(gaussian.parameters)
    formulas = {name: Scalar(x, gaussian.backend) for name, x in given.items() if x is not None}
    standing = value_symbols(gaussian, (name for name in given if name not in formulas))
    symbols = set(standing.values()) - parameters
    in_formulas = {name for x in formulas.values() for name in x.parameters} - parameters
    settings = spread(source.values, {*accepted(*gaussian.system.matrices), *symbols, *in_formulas})
    for_model = {k: x for k, x in settings.items() if k not in symbols | in_formulas}
    values: dict[str, Value | None] = dict.fromkeys(given)
    values |= {name: settings.get(symbol) for name, symbol in standing.items()}
    values |= {name: substituted(x, settings) for name, x in formulas.items()}
    return _viewed(gaussian.subs(for_model), values, keep)


def _viewed(gaussian: Gaussian, given: Mapping[str, Value | None], keep: list[str]) -> Gaussian:
    """The distribution that `--given` and `--keep` ask for."""
    gaussian = gaussian.given(given) if given else gaussian
    return gaussian.marginal(keep) if keep else gaussian


def compute(gaussian: Gaussian | Groups[Any], key: str) -> Matrix:
    method: Callable[[], Matrix] | None = getattr(gaussian, QUANTITIES[key].method, None)
    if method is None:
        raise ModelError(
            f"{key} belongs to a model's equations, which a posterior, --given and --keep do not "
            "leave; show K, V or mean"
        )
    return method()


def steps_method(gaussian: Gaussian | Groups[Any], key: str) -> Callable[[], Steps] | None:
    """L, B, Ω and the intercepts are stated and not derived, so they have no steps."""
    name = QUANTITIES[key].method.removesuffix("_matrix")
    # The steps are reached only when they are called for, since they load NumPy.
    return None if key in _STATED else lambda: getattr(gaussian.steps, name)()


def in_best_form(gaussian: Gaussian | Groups[Any], key: str) -> Matrix | Steps:
    """A result in lowest terms or as steps, by `--form` and by its size."""
    if (steps := steps_method(gaussian, key)) is None:
        return compute(gaussian, key)
    members = [gaussian] if isinstance(gaussian, Gaussian) else gaussian.values()
    cells = sum(len(member.variables) ** 2 for member in members)
    return in_form(key, partial(compute, gaussian, key), steps, cells)


def titled(title: str, matrix: Matrix | Steps, full: bool) -> str:
    if not isinstance(matrix, Matrix):
        return f"{title}\n{steps_shown(matrix, full)}"
    return f"{title}\n{matrix_text(matrix, full=full, dots=False, hint='--full')}"


def as_json(document: Document, reading: Reading | None = None) -> str:
    return dumps(document | reading_to_dict(reading))
