"""The models that the command line knows by name, and the options for their coefficients."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gaussym.algebra import to_tree
from gaussym.bayes.normal import normal_posterior
from gaussym.catalog import BUILDERS, posterior_arguments
from gaussym.cli.lavaan import flag
from gaussym.cli.lists import items
from gaussym.cli.sources import Source
from gaussym.errors import ModelError
from gaussym.model.gaussian import Gaussian

if TYPE_CHECKING:
    from gaussym.multilevel.multilevel import Multilevel
    from gaussym.timeseries.process import Process

T = TypeVar("T")

BUILT_IN = (*BUILDERS, "arma")

COEFFICIENTS = {
    "a": "ar1, dlm, naive-bayes: the coefficient, or one for each step: a1,a2,a3. "
    "naive-bayes also takes a[i].",
    "b": "dlm: the loading of y on x.",
    "variance": "ar1, naive-bayes, arma: the errors' variance.",
    "state_variance": "dlm: the variance of the states' errors.",
    "observation_variance": "dlm: the variance of the observations' errors.",
    "root_variance": "naive-bayes: the variance of x0.",
    "ar": "arma: the coefficients phi1,phi2,…",
    "ma": "arma: the coefficients theta1,theta2,…",
    "prior_mean": "posterior: a column, as m1,m2.",
    "prior_covariance": "posterior: a matrix, as '1,r;r,1'.",
    "covariance": "posterior: that of one observation.",
    "sample_mean": "posterior: a column.",
}

_POSTERIOR = ["prior_mean", "prior_covariance", "covariance", "sample_mean"]
_LARGEST_GENERIC = 8


class BuiltIn(Source):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sizes or self.syntax:
            raise ModelError(f"--size and --syntax are for files, and {self.name} is built in")

    @property
    def is_general(self) -> bool:
        needs_size = self.name == "naive-bayes" or (self.name == "posterior" and self.coefficients)
        return super().is_general and not needs_size

    def multilevel(self) -> Multilevel | None:
        is_open = self.name == "naive-bayes" and self.n is None and not self.stationary
        return self._naive_bayes() if is_open else None

    def _naive_bayes(self) -> Multilevel:
        """The model for every n, in which a coefficient such as a[i] is one for each child."""
        from gaussym.multilevel.multilevel import Multilevel

        defaults = {"a": "a", "root_variance": "1", "variance": "1"}
        self._check_coefficients(list(defaults))
        texts = defaults | self.coefficients
        if listed := [key for key, text in texts.items() if items(text)[1:]]:
            raise ModelError(
                f"a list for {flag(listed[0])} needs its size, as in -n 3; for every n, write one "
                f"for each child as {flag(listed[0])} '{listed[0][0]}[i]'"
            )
        for text in texts.values():
            to_tree(text)  # each must be one expression, before it goes into the equations
        equations = "x[0] = N(0, {root_variance}); x[i] = ({a})*x[0] + N(0, {variance})"
        return Multilevel.parse(f"{equations.format(**texts)} for i in 1..n", None, self.backend)

    def _at_size(self) -> Gaussian:
        if self.name == "naive-bayes" and any("[i]" in x for x in self.coefficients.values()):
            return self._naive_bayes().unroll(n=self._size())
        if self.name == "ar1":
            return self._call(BUILDERS["ar1"], self._size(), stationary=self.stationary)
        if self.name == "arma" or self.stationary:
            return self._unrolled()
        if self.name == "posterior":
            return self._posterior()
        return self._call(BUILDERS[self.name], self._size())

    def _for_every_n(self) -> Process:
        from gaussym.timeseries.builders import ar1_process, arma, dlm_process

        # Without coefficients arma is ARMA(1, 1); with some, it has only those.
        order = 0 if self.coefficients.keys() & {"ar", "ma"} else 1
        builders: dict[str, Callable[..., Process]] = {
            "ar1": ar1_process,
            "dlm": dlm_process,
            "arma": partial(arma, ar=order, ma=order),
        }
        return self._call(builders[self.name]) if self.name in builders else super()._for_every_n()

    def _call(self, builder: Callable[..., T], *size: int, **keywords: object) -> T:
        accepted = inspect.signature(builder).parameters
        self._check_coefficients([key for key in accepted if key in COEFFICIENTS])
        for key, text in self.coefficients.items():
            keywords[key] = text.split(",") if "," in text or key in ("ar", "ma") else text
        return builder(*size, **keywords, backend=self.backend)

    def _posterior(self) -> Gaussian:
        self._check_coefficients(_POSTERIOR)
        given = {key: _grid(text) for key, text in self.coefficients.items()}
        size, count = self.dimension, self.n
        if given:
            key, rows = next(iter(given.items()))
            if size not in (None, len(rows)):
                raise ModelError(f"-d is {size}, but {flag(key)} has dimension {len(rows)}")
            size = len(rows)
        elif size is None:
            size, count = self._size(), None
            if size > _LARGEST_GENERIC:
                raise ModelError(
                    f"-n alone is the dimension, and {size} is too large for formulas; for {size} "
                    f"observations, write -d 1 -n {size}"
                )
        generic = dict(zip(_POSTERIOR, posterior_arguments(size, self.backend), strict=True))
        arguments: dict[str, Any] = generic | given | {"n": "n" if count is None else count}
        return cast("Gaussian", normal_posterior(**arguments, backend=self.backend))


def _grid(text: str) -> list[str] | list[list[str]]:
    """Rows parted by semicolons; without any, a column."""
    return [row.split(",") for row in text.split(";")] if ";" in text else text.split(",")
