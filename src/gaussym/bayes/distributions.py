"""The distributions that the updates return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from gaussym.bayes.display import Equations
from gaussym.bayes.operands import Operand
from gaussym.model.gaussian import Gaussian
from gaussym.model.variables import default_names

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

VariableNames: TypeAlias = Iterable[object] | None


class AbstractGaussian(Equations):
    """A Gaussian of any dimension: its moments are SymPy expressions in matrix symbols."""

    def __init__(self, definitions: Mapping[str, Operand]) -> None:
        """The last two definitions are the covariance and the mean."""
        super().__init__(definitions)
        *_, self._covariance, self._mean = definitions.values()

    def mean(self) -> Expr:
        """μ, as a column.

        >>> import gaussym as gs
        >>> gs.general_posterior().mean().shape
        (d, 1)
        """
        return self._mean.to_sympy()

    def covariance(self) -> Expr:
        """V = Var(x).

        >>> import gaussym as gs
        >>> gs.general_posterior().covariance()
        (n*Sigma**(-1) + Lambda_0**(-1))**(-1)
        """
        return self._covariance.to_sympy()

    def precision(self) -> Expr:
        """K = V⁻¹.

        >>> import gaussym as gs
        >>> gs.general_posterior().precision()
        n*Sigma**(-1) + Lambda_0**(-1)
        """
        return self._covariance.inv().to_sympy()


Distribution: TypeAlias = Gaussian | AbstractGaussian
"""A `Gaussian` from matrices with entries, and an `AbstractGaussian` from matrix symbols."""


def variable_names(stem: str, names: VariableNames, count: int) -> tuple[str, ...]:
    """The names, checked; if there are none, stem1, stem2, …"""
    return default_names(
        [f"{stem}{i + 1}" for i in range(count)] if names is None else names, count
    )
