"""The parts of a model whose likelihoods can be maximised apart.

The density of the observed variables is a product with a factor for each *district*: the equations
that latent variables, correlated errors, feedback or a shared parameter tie together. A factor is
the density of its own variables in a model that takes their other parents as given.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from gaussym.algebra import Matrix, Value, block, diagonal_blocks, identity, zeros
from gaussym.analysis.observation import Observation
from gaussym.expressions.formula import fresh_name
from gaussym.model.declarations import Declarations
from gaussym.model.model import Model
from gaussym.model.system import System

Links = set[tuple[int, int]]


@dataclass(frozen=True)
class Part:
    """Some `rows` of a model's equations, which share no parameter with the others."""

    whole: Model
    rows: tuple[int, ...]

    @cached_property
    def parents(self) -> list[int]:
        """The other variables in these equations. All of them are observed."""
        used = {j for _, j in self.whole.system.structure.take(self.rows).nonzero()}
        return sorted(used.difference(self.rows))

    @cached_property
    def matrices(self) -> tuple[Matrix, Matrix, Matrix]:
        """The rows of L, with the parents' columns first; their block of Ω; and their rows of c."""
        structure, errors, intercepts = self.whole.system.matrices
        rows = self.rows
        return (
            structure.take(rows, [*self.parents, *rows]),
            errors.take(rows, rows),
            intercepts.take(rows),
        )

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Those that are estimated."""
        names = {name for matrix in self.matrices for name in matrix.parameters}
        return tuple(sorted(names - self.whole.system.declarations.known))

    @cached_property
    def variables(self) -> list[str]:
        """The parents, and then the part's own variables."""
        return [self.whole.variables[i] for i in (*self.parents, *self.rows)]

    @property
    def observed(self) -> list[str]:
        return [name for name in self.variables if name not in self.whole.latent]

    @property
    def has_intercepts(self) -> bool:
        return bool(self.matrices[2].nonzero())

    @cached_property
    def model(self) -> Model:
        """These equations, below parents whose moments are all free."""
        whole, count, size = self.whole, len(self.parents), len(self.rows)
        if size == len(whole.variables):
            return whole
        backend, gap = whole.backend, zeros(count, size, whole.backend)

        def free(*places: int) -> Value:
            return fresh_name(
                "_".join(["moment", *map(str, sorted(places))]), whole.accepted_parameters
            )

        spread = {(i, j): free(i, j) for i in range(count) for j in range(count)}
        means = {(i, 0): free(i) for i in range(count) if self.has_intercepts}
        structure, errors, intercepts = self.matrices
        declared = whole.system.declarations
        system = System.checked(
            tuple(self.variables),
            block([[identity(count, backend), gap], [structure]]),
            block([[Matrix.from_entries((count, count), spread, backend), gap], [gap.T, errors]]),
            block([[Matrix.from_entries((count, 1), means, backend)], [intercepts]]),
            declarations=Declarations(declared.known, declared.positive),
        )
        own = {*self.parameters, *declared.known}
        defined = {k: x for k, x in whole.defined_scalars.items() if own.issuperset(x.parameters)}
        return Model(system, [x for x in self.variables if x in whole.latent], defined)


def districts(model: Model) -> list[Part]:
    """The smallest parts."""
    return _parts(model, _ties(model))


def stages(model: Model) -> list[Part]:
    """The districts, joined where each has a parent in the other, as around a front door.

    Each factor is then a conditional distribution, so a just identified model has only such parts.
    """
    return _parts(model, _ties(model).union(model.system.structure.nonzero()))


def is_indivisible(model: Model) -> bool:
    """Whether the likelihood is other than the plain product of the equations' densities."""
    system = model.system
    return bool(system.flat or system.undirected or Observation(model).scales)


def _parts(model: Model, links: Links) -> list[Part]:
    size = len(model.variables)
    if is_indivisible(model):
        return [Part(model, tuple(range(size)))]
    graph = Matrix.from_entries((size, size), dict.fromkeys(links, 1), model.backend)
    observed = {model.system.index[name] for name in model.observed}
    blocks = (rows for rows in diagonal_blocks(graph) if observed.intersection(rows))
    return [Part(model, tuple(rows)) for rows in blocks]


def _ties(model: Model) -> Links:
    """The pairs of equations that belong to one district, in both orders."""
    system = model.system
    # A latent variable that no observed one depends on drops out of the likelihood.
    seen = set(system.ancestors([system.index[name] for name in model.observed]))
    latent = {system.index[name] for name in model.latent}
    pairs = set(system.finite_errors.nonzero())
    pairs.update((i, j) for i, j in system.structure.nonzero() if j in latent)
    for rows in (*diagonal_blocks(system.structure), *_sharing(system, seen)):
        pairs.update(pairwise(rows))
    pairs = {pair for pair in pairs if seen.issuperset(pair)}
    return pairs | {(j, i) for i, j in pairs}


def _sharing(system: System, seen: set[int]) -> Iterator[Iterable[int]]:
    """For each estimated parameter, the rows among those `seen` in which it stands."""
    rows: dict[str, set[int]] = {}
    for matrix in system.matrices:
        for (i, _), x in matrix.entries().items():
            for name in x.parameters:
                rows.setdefault(name, set()).add(i)
    return (x & seen for name, x in rows.items() if name not in system.declarations.known)
