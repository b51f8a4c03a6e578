"""Put values in for parameters, all at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache

from gaussym.algebra.backend import Powers, Term
from gaussym.algebra.folding import fold_in_pairs
from gaussym.algebra.rational.conversion import formulas, move, once_each, restore
from gaussym.algebra.rational.denominator import Denominator
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.positivity import cannot_be_positive
from gaussym.algebra.rational.radicals import reduce_roots
from gaussym.algebra.rational.reading import Value, read_values
from gaussym.algebra.rational.ring import Polynomial
from gaussym.errors import ModelError, listing
from gaussym.expressions.formula import Call, Formula, Generator, Positive
from gaussym.expressions.generators import gathered, is_steep, tree
from gaussym.expressions.tree import CallNode, Power

_MANY_GENERATORS, _MANY_TERMS = 24, 10_000


def substitute(
    field: Field, entries: Sequence[Entry], values: Mapping[str, Value]
) -> tuple[Field, list[Entry]]:
    """The entries at the values, in a field without the names that were replaced."""
    require_positive(field, values)
    try:
        target, images = _at_once(field, entries, values)
    except ModelError:
        # t·aᵗ/a, the derivative of aᵗ, has no pole at a = 0 once t is a number that cancels it.
        if not (exponents := _exponent_values(field, values)):
            raise
        target, images = _at_once(*_at_once(field, entries, exponents), values)
    steep = [call for call in target.calls if is_steep(call) and call not in field.index]
    if steep and len(target.calls) > 1:
        # exp(k·(t − s)) is held as a quotient, whose parts must not stay apart at large times.
        trees = once_each(gathered, formulas(target, images))
        target, images = read_values(trees, field.backend)
        target = target.knowing(field.known)
    return target, images


def require_positive(field: Field, values: Mapping[str, Value]) -> None:
    """Refuse a value that is not positive for a parameter that is declared to be."""
    positive = {g for g in field.generators if isinstance(g, Positive)}
    if names := sorted(positive.intersection(values)):
        given = formulas(*read_values([values[name] for name in names], field.backend))
        for name, value in zip(names, given, strict=True):
            if cannot_be_positive(value, positive):
                raise ModelError(
                    f"{name} is declared positive, so it cannot be {values[name]}; give it a "
                    "value above 0, or leave the declaration out"
                )


def _exponent_values(field: Field, values: Mapping[str, Value]) -> dict[str, Value]:
    """The numbers given for names in exponents, if a base is given a value too."""
    powers = [call.arguments for call in field.calls if call.function == "pow" and not call.root]
    names = {
        name
        for base, exponent in powers
        if any(g in values for g in base.parameters)
        for name in exponent.parameters
        if name in values
    }
    if not names:
        return {}
    source, images = read_values([values[name] for name in names], field.backend)
    pairs = zip(names, images, strict=True)
    return {name: values[name] for name, x in pairs if source.constant(x) is not None}


def _at_once(
    field: Field, entries: Sequence[Entry], values: Mapping[str, Value]
) -> tuple[Field, list[Entry]]:
    present = field.occurring(entries) if field.calls else field.generators
    given: dict[Generator, Value] = {
        g: values[g] for g in present if isinstance(g, str) and g in values
    }
    given |= {
        call: _call_at(field, call, values)
        for call in present
        if isinstance(call, Call) and any(g in values for g in call.generators)
    }
    if not given:
        return field, list(entries)
    source, images = read_values(given.values(), field.backend)
    kept = [g for g in present if g not in given]
    target = Field(field.backend, [*kept, *source.generators], field.known)
    replaced = dict(zip(map(field.index.__getitem__, given), images, strict=True))
    numbers = {i: v for i, x in replaced.items() if (v := source.constant(x)) is not None}
    polynomials = list({id(p): p for p in field.polynomials(entries)}.values())
    if len(numbers) == len(replaced):
        # Moving a term to a ring of many generators costs more than the substitution itself.
        is_long = len(kept) > _MANY_GENERATORS and sum(map(field.size, polynomials)) > _MANY_TERMS
        if is_long and not field.calls:
            target = field
        values_of = _specialize(field, polynomials, numbers, target)
    else:
        moved = dict(zip(replaced, move(images, source, target), strict=True))
        values_of = _compose(field, polynomials, moved, target)
    image = dict(zip(map(id, polynomials), values_of, strict=True))
    factor_images = {
        factor: image[id(factor.polynomial)]
        for d in dict.fromkeys(field.parts(x)[1] for x in entries)
        for factor in d.factors
        if id(factor.polynomial) in image
    }

    @cache
    def reciprocal(d: Denominator) -> Entry:
        if d is field.unit:
            return target.one
        parts = [(d.term, image[id(d.term)], 1)]
        parts += [(f.polynomial, factor_images[f], count) for f, count in d.factors.items()]
        for original, value, _ in parts:
            if target.is_zero(value):
                names = [g for g in field.occurring([original]) if g in values]
                at = listing(f"{name} = {values[str(name)]}" for name in names)
                raise ModelError(f"a denominator is zero at {at}; choose values off this pole")
        return fold_in_pairs(target.multiply, [target.power(x, -count) for _, x, count in parts])

    def substituted(x: Entry) -> Entry:
        numerator, d = field.parts(x)
        return reduce_roots(target, target.multiply(image[id(numerator)], reciprocal(d)))

    return target, once_each(substituted, entries)


def _call_at(field: Field, call: Call, values: Mapping[str, Value]) -> Value:
    inner = Field(field.backend, call.generators)
    arguments = formulas(*substitute(inner, restore(inner, call.arguments), values))
    trees = tuple(map(tree, arguments))
    node = Power(trees[0], trees[1]) if call.function == "pow" else CallNode(call.function, trees)
    try:
        value: Formula = formulas(*read_values([node], field.backend))[0]
    except ModelError as error:
        at = listing(
            f"{g} = {values[g]}" for g in call.generators if isinstance(g, str) and g in values
        )
        raise ModelError(f"at {at}: {error}") from None
    return value


def _specialize(
    field: Field, polynomials: Sequence[Polynomial], numbers: Mapping[int, Fraction], target: Field
) -> list[Entry]:
    pairs = field.ring.specialize(polynomials, numbers)
    moved = move((p for p, _ in pairs), field, target)
    over = cache(lambda scale: target.number(Fraction(1, scale)))
    return [target.multiply(p, over(scale)) for p, (_, scale) in zip(moved, pairs, strict=True)]


def _compose(
    field: Field, polynomials: Sequence[Polynomial], images: Mapping[int, Entry], target: Field
) -> list[Entry]:
    """Each polynomial as a sum over its replaced monomials, whose images are shared."""
    places = [target.index.get(g, -1) for g in field.generators]
    power = cache(lambda i, exponent: target.power(images[i], exponent))

    @cache
    def image(powers: Powers) -> Entry:
        return fold_in_pairs(target.multiply, [target.one, *(power(*pair) for pair in powers)])

    @cache
    def split(powers: Powers) -> tuple[Powers, Powers]:
        kept = tuple((places[i], exponent) for i, exponent in powers if i not in images)
        return tuple(pair for pair in powers if pair[0] in images), kept

    def compose(p: Polynomial) -> Entry:
        groups: defaultdict[Powers, list[Term]] = defaultdict(list)
        for powers, coefficient in field.backend.terms(p):
            replaced, kept = split(powers)
            groups[replaced].append((kept, coefficient))
        cofactors = [target.ring.polynomial(terms) for terms in groups.values()]
        return target.dot(cofactors, list(map(image, groups)))

    return list(map(compose, polynomials))
