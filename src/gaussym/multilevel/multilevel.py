"""Equations over exchangeable units, whose sizes stay open."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gaussym.algebra import Backend, BackendLike, Matrix, Value, get_backend
from gaussym.algebra.short.sympy_trees import tree_to_sympy
from gaussym.errors import ModelError
from gaussym.model.gaussian import Gaussian
from gaussym.model.variables import Variables
from gaussym.multilevel import changes, display
from gaussym.multilevel.changes import Step
from gaussym.multilevel.errors import NeedsSizesError
from gaussym.multilevel.finishing import with_letters
from gaussym.multilevel.questions import SizedMoments
from gaussym.multilevel.reading.ties import refuse_lags
from gaussym.multilevel.source import Source
from gaussym.multilevel.summary import SizedFormulas
from gaussym.multilevel.view import View, items_of
from gaussym.multilevel.writing import Writer
from gaussym.printing.display import Displayed
from gaussym.printing.json import Document
from gaussym.resources.budget import derivation
from gaussym.syntax.statements import parse_statements

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr
    from gaussym.multilevel.table import InformationTable


class Multilevel(Displayed):
    """A balanced design, nested or crossed, or one whose parameters differ by unit on one index.

    Its formulas hold for every size. Each is checked against the unrolled model.

    >>> trial = Multilevel.parse('''
    ...     u[i] = N(0, t)                  for i in 1..k
    ...     y[i,j] = mu + u[i] + N(0, s)    for i in 1..k, j in 1..n
    ...     latent u''')
    >>> trial.var("mean(y)")
    (t + s/n)/k
    >>> trial.unroll(k=3, n=4).var("mean(y)")
    s/12 + t/3
    """

    def __init__(self, source: Source, steps: tuple[Step, ...] = ()) -> None:
        """For gaussym's own use. Call `Multilevel.parse`."""
        if not isinstance(source, Source):
            raise ModelError("build a multilevel model with Multilevel.parse(text)")
        self._source, self._steps = source, steps

    @staticmethod
    @derivation
    def parse(
        text: str, sizes: Mapping[str, int] | None = None, backend: BackendLike = None
    ) -> Multilevel:
        """The model of some equations. `sizes` may give some of the sizes, and the rest stay open.

        A lag is refused at once. Any other text that is outside the method can still be unrolled,
        and is refused when a formula is asked for.

        >>> Multilevel.parse("y[i,j] = N(0, s) for i in 1..k, j in 1..n", {"n": 2}).var("sum(y)")
        2*k*s
        """
        source = Source(parse_statements(text), changes.read_sizes(sizes), get_backend(backend))
        refuse_lags(source)
        return Multilevel(source)._read()

    @property
    def backend(self) -> Backend[Any]:
        """The engine that does the arithmetic."""
        return self._source.backend

    @property
    def sizes(self) -> tuple[str, ...]:
        """The names of the sizes that are open."""
        return self._source.open_sizes

    @property
    def variables(self) -> tuple[str, ...]:
        """The series, each with a letter for its open indices.

        >>> Multilevel.parse("y[i,j] = N(0, s) for i in 1..k, j in 1..2").variables
        ('y[i,1]', 'y[i,2]')
        """
        return tuple(map(self._view.name, self._view.kept))

    @property
    def observed(self) -> tuple[str, ...]:
        """The variables that are not latent, which the information is about."""
        return tuple(map(self._view.name, self._view.observed))

    @property
    def latent(self) -> tuple[str, ...]:
        """The other variables."""
        return tuple(name for name in self.variables if name not in self.observed)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that the variables depend on, without the sizes.

        >>> Multilevel.parse("y[j] = N(mu, s[j]) for j in 1..n").parameters
        ('mu', 's[j]')
        """
        view = self._view
        return tuple(view.parsed.parameters(view.design, view.kept + view.given))

    @property
    def defined(self) -> dict[str, Expr]:
        """The := definitions.

        >>> Multilevel.parse("y[j] = N(0, s) for j in 1..n; total := n*s").defined
        {'total': n*s}
        """
        parsed = self._view.parsed
        writer = Writer(parsed.atoms).at(parsed.held)
        trees = {name: writer.tree(writer.part(x)) for name, x in parsed.definitions.items()}
        return {name: tree_to_sympy(with_letters(tree)) for name, tree in trees.items()}

    @derivation
    def unroll(self, sizes: Mapping[str, int] | None = None, **named: int) -> Gaussian:
        """The `Model` at these sizes; after `given` or `marginal`, that view of it.

        >>> Multilevel.parse("y[j] = N(0, s) for j in 1..n").unroll(n=2).variables
        ('y1', 'y2')
        """
        values = changes.read_sizes(sizes) | changes.read_sizes(named)
        model = self._source.unroll(values)
        return changes.unrolled_view(model, self._view, values) if self._steps else model

    @derivation
    def subs(self, values: Mapping[Any, Value]) -> Multilevel:
        """The model with parameters or sizes replaced, all at once. Formulas are derived anew.

        One value for a family, such as l for l[i], goes to all its members.

        >>> Multilevel.parse("y[j] = N(0, s[j]) for j in 1..n").subs({"s": 2}).var("mean(y)")
        2/n
        """
        source = changes.substituted_source(self._source, values)
        return Multilevel(source, tuple(x.after(self._source, source) for x in self._steps))._read()

    def with_known(self, names: Variables) -> Multilevel:
        """The same, with these parameters or families as constants of the design.

        >>> group = Multilevel.parse("y[j] = N(mu, s) for j in 1..n")
        >>> group.with_known("s").fisher_information().row_names
        ('mu',)
        """
        known = self._source.known + changes.parameter_names(self._source, names)
        return Multilevel(replace(self._source, known=known), self._steps)._read()

    def with_positive(self, names: Variables) -> Multilevel:
        """The same, with these parameters or families above 0, so that √(σ²) is σ.

        >>> Multilevel.parse("y[j] = N(0, abs(s)) for j in 1..n").with_positive("s").var("y[1]")
        s
        """
        positive = self._source.positive + changes.parameter_names(self._source, names)
        return Multilevel(replace(self._source, positive=positive), self._steps)._read()

    @derivation
    def marginal(self, names: Variables) -> Multilevel:
        """These families, series or expressions alone, such as "y", "y[i,1]" or "mean(y)".

        >>> group = Multilevel.parse("u = N(0, t); y[j] = u + N(0, s) for j in 1..n")
        >>> group.marginal("y").variables
        ('y[j]',)
        """
        return self._after(Step("marginal", dict.fromkeys(items_of(names))))

    @derivation
    def given(self, values: Variables | Mapping[Any, Value]) -> Multilevel:
        """The other variables, conditioned on these families, series or expressions.

        A number names one unit, as in "y[1,j]". A dictionary may give values to those that have no
        open index.

        >>> Multilevel.parse("u = N(0, t); y[j] = u + N(0, s) for j in 1..n").given("y").var("u")
        s*t/(n*t + s)
        """
        items = dict(values) if isinstance(values, Mapping) else dict.fromkeys(items_of(values))
        return self._after(Step("given", items))

    def mean(self, x: object) -> Expr:
        """E(x), for a member such as "y[i,j]" or "y[1,2]", or any linear expression.

        >>> Multilevel.parse("y[j] = N(mu, s) for j in 1..n").mean("sum(y)")
        mu*n
        """
        return self.moments.mean(x).expression

    def var(self, x: object) -> Expr:
        """Var(x).

        >>> Multilevel.parse("y[j] = N(0, s) for j in 1..n").var("y[1] - mean(y)")
        s*(1 - 1/n)
        """
        return self.cov(x, x)

    def cov(self, x: object, y: object) -> Expr:
        """Cov(x, y) = Σ V[x, y]·∏(δ − 1/n) over the strata, with a factor for each of its indices.

        >>> Multilevel.parse("u = N(0, t); y[j] = u + N(0, s) for j in 1..n").cov("y[i]", "y[j]")
        s*KroneckerDelta(i, j) + t
        """
        return self.moments.covariance(x, y).expression

    def covariance(self) -> SizedFormulas:
        """V, as an entry for each two series, and in I and J.

        >>> Multilevel.parse("y[i] = N(0, s) for i in 1..n").covariance().formulas[0]
        Cov(y[i], y[j]) = s*δᵢⱼ
            as a matrix: s*I
            for n ≥ 1
        """
        return self.formulas("V")

    def precision(self, x: object = None, y: object = None) -> Expr | SizedFormulas:
        """K[x, y], for K = V⁻¹ of all the variables; without arguments, every such entry.

        >>> Multilevel.parse("y[j] = N(0, s[j]) for j in 1..n").precision("y[i]", "y[j]")
        KroneckerDelta(i, j)/s[i]
        """
        if x is None and y is None:
            return self.formulas("K")
        return self.moments.precision(x, x if y is None else y).expression

    def determinant(self) -> Expr:
        """det V of all the variables: each stratum's, to the power of its degrees of freedom.

        >>> group = Multilevel.parse("u = N(0, t); y[j] = u + N(0, s) for j in 1..n")
        >>> group.marginal("y").determinant()
        s**(n - 1)*(n*t + s)
        """
        return self.moments.determinant().expression

    def log_density(self) -> Expr:
        """The log density of all the variables, in sums of squares and products.

        Flat errors are integrated out with the density 1, which gives the restricted likelihood.

        >>> Multilevel.parse("y[j] = N(0, s[j]) for j in 1..n").log_density()
        -(n*log(2*pi) + Sum(y[j]**2/s[j], (j, 1, n)) + Sum(log(s[j]), (j, 1, n)))/2
        """
        return self.moments.log_density().expression

    def fisher_information(self) -> Matrix | InformationTable:
        """The information in the one data set that the sizes describe, by parameter.

        It is a `Matrix`, unless parameters differ by unit or variables are given.

        >>> Multilevel.parse("y[j] = N(mu, s) for j in 1..n").fisher_information()["s", "s"]
        n/(2*s**2)
        """
        if self._view.design.atoms.varying or self._view.given:
            return self.moments.fisher_information()
        return self.moments.information_matrix()

    def delta_variance(self, expression: Value) -> Expr:
        """∇gᵀ I⁻¹ ∇g: the large-sample variance of an estimate of g from that one data set.

        >>> Multilevel.parse("y[j] = N(mu, s) for j in 1..n").delta_variance("mu^2")
        4*mu**2*s/n
        """
        return self.moments.delta_variance(expression).expression

    @derivation
    def formulas(self, show: str | Iterable[str] | None = None) -> SizedFormulas:
        """Every mean and every entry of V and K. `show` picks of mean, V, K, det and density.

        >>> group = Multilevel.parse("u = N(0, t); y[i] = u + N(0, s) for i in 1..n")
        >>> group.marginal("y").formulas("V")
        Cov(y[i], y[j]) = s*δᵢⱼ + t
            as a matrix: s*I + t*J
        <BLANKLINE>
        for n ≥ 1
        """
        return SizedFormulas(self._view, self.moments, show)

    @cached_property
    def moments(self) -> SizedMoments:
        """The same answers as `SizedFormula`s, which print as in the books, with their sizes.

        >>> Multilevel.parse("y[j] = N(0, s[j]) for j in 1..n").moments.covariance("y[5]", "sum(y)")
        Cov(y[5], sum(y)) = s[5]
            for n ≥ 5
        """
        return SizedMoments(self._view)

    def to_dict(self) -> Document:
        """The equations, and what is kept and given, as plain data."""
        return display.document(self._source, self._shown_view)

    def _text(self, full: bool) -> str:
        return display.text(self._source, self._shown_view, full)

    def _typeset(self) -> str:
        return display.latex(self._source, self._shown_view)

    @cached_property
    def _view(self) -> View:
        return changes.view_of(self._source, self._steps)

    @property
    def _shown_view(self) -> View | None:
        return self._view if self._steps else None

    def _read(self) -> Multilevel:
        """Report the mistakes in the text now. What only lacks formulas can still be unrolled."""
        with suppress(NeedsSizesError):
            _ = self._view
        return self

    def _after(self, step: Step) -> Multilevel:
        result = Multilevel(self._source, (*self._steps, step))
        try:
            result._view = step.applied(self._view)
        except NeedsSizesError:
            _ = result._view  # a given size may have to be written out
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return Multilevel, (self._source, self._steps)
