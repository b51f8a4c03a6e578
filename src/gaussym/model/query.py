"""A question put to a system: some of its variables, given some others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gaussym.algebra import (
    DomainMatrix,
    Matrix,
    SingularError,
    check_covariance,
    over_fewer_powers,
    unify,
    without_hidden_zeros,
    wrap,
)
from gaussym.errors import SingularMatrixError, listing
from gaussym.model.flat import require_proper, seen_by
from gaussym.model.moments import Moments
from gaussym.model.system import ERRORS, System


@dataclass(frozen=True)
class Query:
    """The equations that matter, and the places in them of the kept and the given variables.

    Of the system's flat errors, `of` leaves only those that these variables settle.
    """

    system: System
    kept: list[int]
    given: list[int]

    @classmethod
    def of(cls, system: System, kept: tuple[str, ...], given: tuple[str, ...]) -> "Query":
        system = system.ancestral(kept + given)
        if system.stored:
            check_covariance(system.finite_errors, ERRORS, system.names)
        system = seen_by(system, kept + given)
        return cls(system, [system.index[x] for x in kept], [system.index[x] for x in given])

    @property
    def matrices(self) -> tuple[Matrix, Matrix, Matrix]:
        """What the algorithms work on: L, Ω and c; for an undirected model, I, K and μ."""
        return self.system.as_stated

    @property
    def flat(self) -> list[int]:
        """The rows of the `matrices` that say nothing. A singular K needs no such mark."""
        return [] if self.system.undirected else self.system.flat_rows

    @property
    def inverted(self) -> range:
        """The rows in which the second of the `matrices` is Ω⁻¹."""
        return self.system.undirected.rows if self.system.undirected else range(0)

    def mean(self, values: Matrix) -> Matrix:
        self.require_proper()
        return self._derived(Moments.mean, bool(self.given), self.matrices[2], values)

    def covariance(self) -> Matrix:
        self.require_proper()
        inverts = bool(self.given or self.inverted)
        covariance = self._derived(Moments.covariance, inverts)
        return without_hidden_zeros(covariance) if inverts else covariance

    def precision(self) -> Matrix:
        self.require_free([*self.kept, *self.given], "there is no precision matrix")
        return without_hidden_zeros(self._derived(Moments.precision, True))

    def slopes(self, count: int) -> Matrix:
        """How the mean changes with each of the first `count` given variables."""
        self.require_free(self.given, "the slopes are not determined")
        self.require_proper()
        return without_hidden_zeros(self._derived(lambda moments: moments.slopes(count), True))

    def require_proper(self) -> None:
        """Refuse if the kept variables have no mean and covariance, under a flat prior."""
        if self.system.flat:
            kept, given = ([self.system.names[i] for i in x] for x in (self.kept, self.given))
            require_proper(self.system, kept, given)

    def require_free(self, among: list[int], consequence: str) -> None:
        """Refuse if an exact relation holds among these variables."""
        relations, _ = self.system.relations(among)
        if relations.shape[0]:
            names = (self.system.names[among[j]] for _, j in relations.take([0]).nonzero())
            raise SingularMatrixError(
                f"{consequence}: the covariance is singular, as an exact relation holds for "
                f"{listing(names)}; leave one out, as with marginal(...) or --keep, or add an "
                "error term"
            )

    def _derived(
        self, moment: Callable[..., DomainMatrix[Any]], inverts: bool, *arguments: Matrix
    ) -> Matrix:
        equations = self.matrices[:2]
        related = over_fewer_powers(*equations) if inverts else equations
        _, (structure, errors, *operands) = unify(*related, *arguments)
        moments = Moments(structure, errors, self.kept, self.given, self.flat, self.inverted)
        try:
            return wrap(moment(moments, *operands))
        except SingularError:
            # Exact relations are caught earlier, by name. What is left is an indefinite Ω.
            raise SingularMatrixError(
                "a covariance that must be inverted is singular; check the errors' covariances"
            ) from None
