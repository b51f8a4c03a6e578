"""Read a source as a design."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from gaussym.algebra import Scalar, to_tree
from gaussym.errors import TooLargeError
from gaussym.expressions.families import flat_name
from gaussym.expressions.formula import natural
from gaussym.expressions.indices import Scope, index_value
from gaussym.expressions.tree import Indexed, Node, Position, Symbol
from gaussym.multilevel.atoms import Atoms
from gaussym.multilevel.design import Design
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Form, Index, Series, Term
from gaussym.multilevel.moments import Conditional
from gaussym.multilevel.reading.covariances import over_whole_ranges, read_covariances
from gaussym.multilevel.reading.forms import FLAT, FormReader, Loop
from gaussym.multilevel.reading.passes import Passes
from gaussym.multilevel.reading.ties import Layout, find_layout, pattern_of
from gaussym.multilevel.sample import Sample
from gaussym.multilevel.sizes import Sizes
from gaussym.multilevel.source import Source
from gaussym.syntax.statements import Covariance, Definition, Equation, Variance

MAX_SERIES = 500


class Parsed:
    """The `design` of a source, and all else that its questions share.

    The unrolled model is built before the design, so it reports each ordinary mistake in the text,
    and says what is latent, known and positive. The `held` sizes are given, but stay symbols until
    a result is written.
    """

    def __init__(self, source: Source, held: Collection[str] = ()) -> None:
        self.held = {name: source.sizes[name] for name in held}
        passes = Passes(
            replace(
                source,
                statements=tuple(over_whole_ranges(x, source.backend) for x in source.statements),
                sizes={name: x for name, x in source.sizes.items() if name not in held},
            )
        )
        self._statements = passes.statements()
        self.source = source = replace(passes.source, statements=source.statements)
        self.layout = layout = find_layout(source, self._statements, passes.fixed)
        if layout.varying and not self.held.keys().isdisjoint(layout.varying.count.parameters):
            raise needs_sizes(None, "a given number of parameters is written out")
        if len(layout.variables) > MAX_SERIES:
            raise TooLargeError(
                f"ranges with numbers for ends pass the limit of {MAX_SERIES} series; end a range "
                "with a name such as n, and put its value into the result"
            )
        self.sizes = Sizes(layout, source.open_sizes)
        if any(self.sizes.least[name] > size for name, size in self.held.items()):
            raise needs_sizes(None, "a given size leaves a range empty")
        self._samples: dict[object, Sample] = {}
        sample = self.sample(self.sizes.for_check(self.sizes.least, {}))
        declarations, latent = sample.model.system.declarations, set(sample.model.latent)
        self.atoms = Atoms(source.backend, layout.varying)
        self.atoms.apart = {x.numbered(unit) for x in layout.indices for unit in self.apart(x)}
        self.atoms.single = _single_members(layout, [*passes.fixed, *passes.with_values])
        self._positive = declarations.positive

        def first(series: Series) -> str:
            return series.members(sample.sizes)[0]

        families = layout.parameters.values()
        self.atoms.positive = {x.family for x in families if first(x) in self._positive}
        self.known = declarations.known | {
            x.name for x in families if first(x) in declarations.known
        }
        self.observed = tuple(x for x in layout.variables.values() if first(x) not in latent)
        self.totals: dict[Series, Scalar] = {}
        self.definitions = {
            x.name: self.reader().form(x.value, {}).constant
            for x in self._statements
            if isinstance(x, Definition)
        }
        self.design = self._with_totals(self._design())
        # A name that only definitions have must have been declared known, or the text is refused.
        in_definitions = self.names_in(list(self.definitions.values())).keys()
        in_equations = self.parameters(self.design, list(self.design.equations)).keys()
        self.known |= in_definitions - in_equations

    def reader(self) -> FormReader:
        return FormReader(self.layout, self.atoms, self._positive)

    def apart(self, index: Index) -> Sequence[int]:
        """The units before an index's range that are written out, since they differ."""
        units = self.source.apart.get(index.last)
        return units if units and index.first == to_tree(units.stop) else ()

    def sample(self, sizes: Scope) -> Sample:
        if (key := tuple(sizes.items())) not in self._samples:
            self._samples[key] = Sample(self.source.unroll(sizes), sizes)
        return self._samples[key]

    def parameters(self, design: Design, series: Sequence[Series]) -> dict[str, Series | None]:
        """The parameters that some series depend on; each that differs by unit has its series."""
        needed = design.ancestors(series)
        forms = [design.equations[x] for x in needed]
        values = [value for form in forms for value in (*form.terms.values(), form.constant)]
        errors = (terms for pair, terms in design.errors.items() if needed.issuperset(pair))
        return self.names_in([*values, *(value for terms in errors for value in terms.values())])

    def names_in(self, values: Sequence[Scalar]) -> dict[str, Series | None]:
        found: dict[str, Series | None] = {}
        for name in {name for value in values for name in value.parameters}:
            tree = self.atoms.trees.get(name)
            if name in self.atoms.summands:
                found |= self.names_in([self.atoms.summands[name]])
            elif isinstance(tree, Indexed):
                family = self.layout.parameters[pattern_of(tree)]
                found[family.name] = family
            elif tree is None and name not in self.source.open_sizes:
                found[name] = None
        return dict(sorted(found.items(), key=lambda pair: natural(pair[0])))

    @cached_property
    def weights_in_sizes(self) -> list[Scalar]:
        """The formulas of the design that hold a size, and so may vanish or have a pole at one."""
        forms = self.design.equations.values()
        values = [value for form in forms for value in (*form.terms.values(), form.constant)]
        values += [value for terms in self.design.errors.values() for value in terms.values()]
        return [x for x in values if any(name in self.source.open_sizes for name in x.parameters)]

    def _design(self) -> Design:
        reader, equations = self.reader(), dict[Series, Form]()
        for x in (x for x in self._statements if isinstance(x, Equation)):
            series = self.layout.variables[pattern_of(x.target)]
            equations[series] = reader.form(x.right, self._loops(x, series))
        errors = read_covariances(
            [x for x in self._statements if isinstance(x, Covariance)], reader
        )
        flat = frozenset(x for x, form in equations.items() if FLAT in form.variance.parameters)
        design = Design(self.atoms, errors=errors, flat=flat).with_equations(equations)
        variances = {x: form.variance for x, form in equations.items() if x not in flat}
        return design.with_variances(variances).with_shared_errors()

    def _loops(self, statement: Equation | Variance, series: Series) -> dict[str, Loop]:
        """The letters of a statement's ranges, as the `own` labels of its series."""
        target, spans = statement.target, {span.index: span for span in statement.ranges}
        loops = {name: Loop(f"{name}#unused", span) for name, span in spans.items()}
        letters = [x for x in getattr(target, "indices", ()) if isinstance(x, Symbol)]
        for letter, index in zip(letters, series.indices, strict=False):
            loops[str(letter.name)] = Loop(index.own, spans[str(letter.name)])
        return loops

    def _with_totals(self, design: Design) -> Design:
        """Solve for the errors' variances from the total variances, causes first."""
        places: dict[Series, Position] = {}
        for x in (x for x in self._statements if isinstance(x, Variance)):
            is_family = isinstance(x.target, Symbol)
            one = [] if is_family else [self.layout.variables[pattern_of(x.target)]]
            for series in one or self.layout.family(str(x.target.name)):
                self.totals[series] = self.reader().form(x.value, self._loops(x, series)).constant
                places[series] = x.position
        for series in sorted(places, key=lambda x: len(design.ancestors([x]))):
            self._require_solvable(design, series, places[series])
            labels = {index: f"{index.letter}#one" for index in series.indices}
            form = Form({Term.of(series, labels): self.atoms.one}, self.atoms.zero, self.atoms.zero)
            variance = self.atoms.added(Conditional(design).covariance(form, form))
            own = self.atoms.relabelled(variance, {labels[x]: x.own for x in series.indices})
            design = design.with_variances({series: self.totals[series] - own})
        return design

    def _require_solvable(self, design: Design, series: Series, position: Position) -> None:
        form = design.equations[series]
        if series in design.ancestors(term.series for term in form.terms):
            raise needs_sizes(position, f"{series.name} has a total variance inside a loop")
        crossed = [terms for (x, y), terms in design.errors.items() if x is not y]
        crossed += [
            {on: value for on, value in terms.items() if on != frozenset(x.indices)}
            for (x, y), terms in design.errors.items()
            if x is y
        ]
        others = [*self.definitions.values(), *(x for terms in crossed for x in terms.values())]
        if self.names_in([form.variance]).keys() & self.names_in(others).keys():
            cause = (
                f"the total variance of {series.name} replaces a parameter that is used elsewhere"
            )
            raise needs_sizes(position, cause)


def _single_members(layout: Layout, parameters: Sequence[Indexed]) -> dict[str, Node]:
    """By their flat names, the single members of families that also run over an open range."""
    series = [*layout.variables.values(), *layout.parameters.values()]
    running = {x.family for x in series if x.indices}
    variables = (to_tree(x.name) for x in series if x.family in running and not x.indices)
    return {
        flat_name(x.name, [index_value(index, {}) for index in x.indices]): x
        for x in (*variables, *parameters)
        if isinstance(x, Indexed) and x.name in running
    }
