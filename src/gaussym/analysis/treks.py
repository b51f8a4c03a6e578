"""The trek rule: a covariance as a sum over pairs of paths from a common source.

With feedback there are infinitely many walks, but finitely many simple paths P, and

    L⁻¹[x, s] = Σ_P Π_{j→i in P} (−L[i, j]) · det L[not P, not P] / det L.

The ratio of determinants is the path's gain: it sums all the ways round the loops that it touches.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from gaussym.algebra import Matrix, Scalar, dependencies, diagonal_blocks, fold_in_pairs
from gaussym.analysis.answer import Answer, Line, Listing, counted
from gaussym.analysis.wright import WrightsRules
from gaussym.errors import TooLargeError
from gaussym.model.equations import covariance
from gaussym.model.flat import require_proper
from gaussym.model.model import Model
from gaussym.model.pairs import read_pair
from gaussym.model.system import System
from gaussym.printing.json import Document, header, scalar_text
from gaussym.printing.notation import Notation, printable
from gaussym.printing.reading import noted, reading_to_dict
from gaussym.printing.style import Form, styled
from gaussym.printing.tables import text_table
from gaussym.printing.text import MAX_TERMS
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

MAX_STATES = 500_000


@dataclass(frozen=True, repr=False)
class Trek(Answer):
    """A path down to x and a path down to y, from one source or from two whose errors covary."""

    left: tuple[str, ...]
    right: tuple[str, ...]
    _paths: _Paths = field(compare=False)
    _turn: Callable[[int, int], Scalar] = field(compare=False)

    @property
    def product(self) -> Expr:
        """The sources' error covariance, times the coefficients on both paths, times the gain.

        By Wright's rules, a single source has its total variance in place of its error's.
        """
        return self.product_scalar.to_sympy()

    @property
    def gain(self) -> Expr:
        """The factor that loops contribute; 1 without feedback, if L has a unit diagonal."""
        return self.gain_scalar.to_sympy()

    @property
    @derivation
    def product_scalar(self) -> Scalar:
        """`product` as a `Scalar`."""
        index = self._paths.system.index
        source = self._turn(index[self.left[0]], index[self.right[0]])
        return source * self._paths.weight(self.left) * self._paths.weight(self.right)

    @property
    def gain_scalar(self) -> Scalar:
        """`gain` as a `Scalar`."""
        return self._paths.gain(self.left) * self._paths.gain(self.right)

    def _text(self, full: bool) -> str:
        """As in `m ← x → y: a*c*v`. Two sources whose errors covary are joined by ↔."""
        return ": ".join(self._texts(Notation(None if full else MAX_TERMS)))

    def to_dict(self) -> Document:
        """Both paths, from the source, and the product."""
        product = scalar_text(self.product_scalar)
        return {"left": list(self.left), "right": list(self.right), "product": product}

    def _lines(self) -> Iterator[Line]:
        template, names = self._route(r"\leftarrow", r"\leftrightarrow", r"\to")
        yield Line(template, names, self.product_scalar)

    def _texts(self, notation: Notation) -> tuple[str, str]:
        template, names = self._route("←", "↔", "→")
        return printable(template % names), notation.scalar(self.product_scalar).text

    def _route(self, up: str, across: str, down: str) -> tuple[str, tuple[str, ...]]:
        """A template with these arrows, and the names along the trek from x to y."""
        one_source = self.left[0] == self.right[0]
        names = (*reversed(self.left), *(self.right[1:] if one_source else self.right))
        arrows = [up] * (len(self.left) - 1) + ([] if one_source else [across])
        arrows += [down] * (len(self.right) - 1)
        return "%s" + "".join(f" {arrow} %s" for arrow in arrows), names


class Treks(Listing[Trek]):
    """The treks between x and y, whose products sum to Cov(x, y).

    They follow Wright's rules where total variances are stated and there is no feedback.
    """

    def __init__(self, model: Model, x: object, y: object) -> None:
        wider, (self.x, self.y) = read_pair(model, x, y)
        self.reading = model.reading
        system = wider.system.ancestral([self.x, self.y])
        self._wright = WrightsRules.of(system)
        system = self._wright.system if self._wright else system
        self._paths, self._ends = _Paths(system), (system.index[self.x], system.index[self.y])
        left, right = (set(dependencies(system.structure, [end])) for end in self._ends)
        require_proper(system, (self.x, self.y), ())
        sources = [*system.finite_errors.nonzero(), *((i, i) for i in system.flat_rows)]
        self._sources = [(i, j) for i, j in sources if i in left and j in right]

    def __iter__(self) -> Iterator[Trek]:
        if self._wright:
            for left, right in self._wright.treks(*self._ends):
                yield Trek(left, right, self._paths, self._wright.turn)
            return
        turn = partial(covariance, self._paths.system)
        for i, j in self._sources:
            for left in self._paths.between(i, self._ends[0]):
                for right in self._paths.between(j, self._ends[1]):
                    yield Trek(left, right, self._paths, turn)

    def text(self, *, full: bool = False, form: Form | None = None, note: bool = True) -> str:
        """The count, the first treks with their products, and the `note` on the reading."""
        shown = self._shown(full)
        try:
            heading, has_more = counted(self.count, "trek"), self.count > len(shown)
        except TooLargeError:
            heading, has_more = "Too many treks to count", True
        lines = [printable(f"{heading} between {self.x} and {self.y}")]
        with styled(form):
            notation = Notation(None if full else MAX_TERMS)
            notation.prepare(trek.product_scalar for trek in shown)
            rows = [trek._texts(notation) for trek in shown]
        lines += text_table((f"  {route}", product) for route, product in rows)
        if has_more:
            lines.append("  ...")
        return noted("\n".join(lines), self.reading if note else None)

    def to_dict(self) -> Document:
        """The two variables, and every trek between them."""
        treks = [trek.to_dict() for trek in self._shown(full=True)]
        pair = {"x": self.x, "y": self.y}
        return {**header("treks"), **pair, "treks": treks, **reading_to_dict(self.reading)}

    def _lines(self) -> Iterator[Line]:
        return (line for trek in self for line in trek._lines())

    def _count(self) -> int:
        if self._wright:
            return self._wright.count(*self._ends)
        left, right = map(self._paths.counts, self._ends)
        return sum(left[i] * right[j] for i, j in self._sources)


class _Paths:
    """The simple directed paths of a system."""

    def __init__(self, system: System) -> None:
        self.system, self.parents = system, system.parents
        self.blocks = diagonal_blocks(system.structure)
        self.block_of = {i: k for k, block in enumerate(self.blocks) for i in block}
        self._descendants: dict[int, set[int]] = {}
        self._gains: dict[frozenset[int], Scalar] = {}

    def between(self, source: int, end: int) -> Iterator[tuple[str, ...]]:
        """Depth first, upwards from the end, among the source's descendants."""
        if source not in self._descendants:
            self._descendants[source] = set(dependencies(self._transposed, [source]))
        unvisited, path, choices = set(self._descendants[source]), list[int](), [iter([end])]
        while choices:
            step = next((i for i in choices[-1] if i in unvisited), None)
            if step == source:
                yield tuple(self.system.names[i] for i in (source, *reversed(path)))
            elif step is not None:
                unvisited.remove(step)
                path.append(step)
                choices.append(iter(self.parents[step]))
            else:
                choices.pop()
                if path:
                    unvisited.add(path.pop())

    def counts(self, end: int) -> Counter[int]:
        """The number of paths from each variable to `end`.

        Inside a loop, paths that have reached one variable through the same set count as one state.
        """
        entering, total, states = Counter({end: 1}), Counter[int](), 0
        for block in reversed(self.blocks):
            bit = {i: 1 << k for k, i in enumerate(block)}
            layer = {(i, bit[i]): entering[i] for i in block if entering[i]}
            while layer:
                longer = Counter[tuple[int, int]]()
                for (i, visited), count in layer.items():
                    total[i] += count
                    for j in self.parents[i]:
                        if j not in bit:
                            entering[j] += count
                        elif not visited & bit[j]:
                            longer[j, visited | bit[j]] += count
                    if states + len(longer) > MAX_STATES:
                        raise TooLargeError(
                            f"the feedback among {len(block)} variables is too dense to count its "
                            f"paths in {MAX_STATES:,} steps; iterate over the treks, or use cov"
                        )
                layer, states = longer, states + len(longer)
        return total

    def weight(self, path: tuple[str, ...]) -> Scalar:
        index, structure = self.system.index, self.system.structure
        edges = [-structure.scalar(index[i], index[j]) for j, i in pairwise(path)]
        return fold_in_pairs(Scalar.__mul__, [self.gain(path), *edges])

    def gain(self, path: tuple[str, ...]) -> Scalar:
        """det L[not P, not P] / det L, in which the blocks off the path cancel."""
        runs = groupby(map(self.system.index.__getitem__, path), self.block_of.__getitem__)
        gains = [self._block_gain(self.blocks[k], frozenset(run)) for k, run in runs]
        return fold_in_pairs(Scalar.__mul__, gains)

    @cached_property
    def _transposed(self) -> Matrix:
        return self.system.structure.T

    def _block_gain(self, block: list[int], used: frozenset[int]) -> Scalar:
        if used not in self._gains:
            rest, take = [i for i in block if i not in used], self.system.structure.take
            self._gains[used] = take(rest, rest).det_scalar() / take(block, block).det_scalar()
        return self._gains[used]
