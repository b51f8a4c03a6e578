"""The small systems of equations into which a design splits."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gaussym.algebra import Matrix, Scalar, identity, together
from gaussym.expressions.tree import Symbol
from gaussym.model.declarations import Declarations
from gaussym.model.evidence import Evidence
from gaussym.model.gaussian import Gaussian
from gaussym.model.system import System
from gaussym.multilevel.atoms import Atoms


@dataclass
class Equations:
    """x = B x + c + e by the names of the variables.

    Nothing is checked, as the unrolled model has been. A part of it need not be a distribution:
    what negatively correlated errors share has a negative variance.
    """

    atoms: Atoms
    parents: dict[str, Mapping[str, Scalar]] = field(default_factory=dict)
    intercepts: dict[str, Scalar] = field(default_factory=dict)
    errors: dict[tuple[str, str], Scalar] = field(default_factory=dict)
    flat: set[str] = field(default_factory=set)

    def copy(self) -> "Equations":
        parts = dict(self.parents), dict(self.intercepts), dict(self.errors), set(self.flat)
        return Equations(self.atoms, *parts)

    def add_input(self, name: str) -> None:
        """A variable that is always given. Any prior will do, and it has N(0, 1)."""
        self.parents[name], self.errors[name, name] = {}, self.atoms.one

    def add_covariance(self, x: str, y: str, value: Scalar) -> None:
        self.errors[x, y] = self.errors.get((x, y), self.atoms.zero) + value

    def system(self, known: Iterable[str] = ()) -> System:
        place = {name: k for k, name in enumerate(self.parents)}
        size, backend = len(place), self.atoms.backend
        slopes = {(place[x], place[y]): b for x in place for y, b in self.parents[x].items()}
        errors = {(place[x], place[y]): value for (x, y), value in self.errors.items()}
        column = {(place[x], 0): value for x, value in self.intercepts.items()}
        structure, spread = together(
            identity(size, backend) - Matrix.from_entries((size, size), slopes, backend),
            Matrix.from_entries((size, size), errors, backend),
        )
        return System(
            tuple(place),
            structure,
            spread,
            Matrix.from_entries((size, 1), column, backend),
            flat=frozenset(self.flat),
            declarations=Declarations(frozenset(known)),
        )

    def gaussian(
        self, kept: Collection[str], given: Sequence[str] = (), known: Iterable[str] = ()
    ) -> Gaussian:
        """Some variables given others, whose values are named by `placeholder`."""
        names = [placeholder(name) for name in given]
        cells = {(k, 0): Symbol(name) for k, name in enumerate(names)}
        values = Matrix.from_entries((len(names), 1), cells, self.atoms.backend)
        return Gaussian(
            self.system(known), tuple(kept), Evidence(tuple(given), values, frozenset(names))
        )


def placeholder(name: str) -> str:
    return f"the value of {name}"
