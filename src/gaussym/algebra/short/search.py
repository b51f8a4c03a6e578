"""The search for the form of a value that costs least to read.

A value is written as the product of its factors, or one factor is split and the value becomes a
sum, or both sides of its bar are divided by the same thing. The parts are then searched in turn.

At effort 0 one split is taken unseen. At effort 1 the splits are ranked by a rough size, and the
first is taken. At each higher effort more of them are tried, at the effort below, and the winner's
parts are searched again. Whenever the work runs out, the rest is written as it stands.
"""

from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from gaussym.algebra.backend import Backend
from gaussym.algebra.short import changes, forms, monomials, polynomials, powers, scales, shifts
from gaussym.algebra.short.factors import Factorizer, mergers
from gaussym.algebra.short.forms import NAME, Form
from gaussym.algebra.short.monomials import Packed
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import ONE, Factored, Ratio
from gaussym.algebra.short.sums import Parts, Sums
from gaussym.algebra.short.work import Work

_WIDTHS = (1, 1, 4, 10)
"""How many splits are tried, at each effort."""

EFFORTS = range(len(_WIDTHS))

_SMALL = 10 * NAME
"""Beyond this cost a form must save a share, and not just a name, to displace a familiar one."""

_CLEARLY = 0.8
"""A polynomial gets fractions, and factors give way to a power with a rest, below this share."""

_CLOSED = 0.7
"""A series is summed only if that costs less than this share, as it does from 1 + … + r⁵ on."""

_CONTINUED = 0.65
"""A fraction is written as a continued one only if that costs less than this share."""

_FAR = 1.6
"""A form that costs this many times the best is not searched further."""

_FEW_TERMS = 6
_MAX_DEPTH = 40

_cost = attrgetter("cost")


class Search:
    """Finds forms within one bound on the work, and remembers them for values that come again."""

    def __init__(self, backend: Backend[Any], work: Work) -> None:
        self.work, self.factor = work, Factorizer(backend, work)
        self._sums = Sums(self.factor)
        self._forms: dict[tuple[Factored, int], Form] = {}
        self._shifts: dict[Factored, shifts.Shifted | None] = {}
        self._open: set[tuple[Factored, int]] = set()

    def whole(self, x: Factored, effort: int) -> Form:
        """The form of a whole formula: weights times sources, unless another is clearly shorter.

        Even with no work left, its factors take the forms that they have in other formulas.
        """
        is_late = self.work.is_spent and x.sums
        best = self._searched(x, effort) if is_late else self._form(x, effort)
        above = [p for p, k in x.sums if k == 1]
        is_divided = any(bracket.bars for bracket, k in best.brackets if k < 0)
        if len(above) != 1 or x.ratio.down or is_divided:
            return best
        rest = x.over(Factored.of(above[0]))
        below = sum(polynomials.present(q) for q, _ in rest.denominator.sums)
        if not (sources := self._sums.over_sources(above[0], below)):
            return best
        form = self._sum(sources, effort).times(self._form(rest, effort))
        collects = len(sources.terms) < len(above[0])
        margin = NAME + (max(best.cost - _SMALL, 0) // 3 if collects else 0)
        return form if form.cost <= best.cost + margin else best

    def alike(self, values: list[Factored], found: list[Form], effort: int) -> list[Form]:
        """The forms of values with one denominator, which all show it if most of them do."""
        bars = [frozenset(pair for pair in form.brackets if pair[1] < 0) for form in found]
        ((usual, count),) = Counter(bars).most_common(1)
        if not usual or 2 * count <= len(found):
            return found
        result = []
        for x, form, bar in zip(values, found, bars, strict=True):
            plain = form if bar == usual else self._factor_by_factor(x, effort)
            is_usual = usual <= set(plain.brackets) and _CONTINUED * plain.cost <= form.cost
            result.append(plain if is_usual else form)
        return result

    def _form(self, x: Factored, effort: int) -> Form:
        self.work.spend(6)
        if not x.sums:
            return forms.product(x.ratio)
        if x.ratio.top < 0:
            return forms.negative(self._form(x.times(Factored(Ratio(-1))), effort))
        if (form := self._forms.get((x, effort))) is None:
            if self.work.is_spent or (x, effort) in self._open or len(self._open) > _MAX_DEPTH:
                return self._form(x, effort - 1) if effort else self._as_it_stands(x)
            self.work.spend(30)
            self._open.add((x, effort))
            form = self._forms[x, effort] = self._searched(x, effort)
            self._open.remove((x, effort))
        return form

    def _as_it_stands(self, x: Factored) -> Form:
        form = forms.product(x.ratio)
        for p, k in x.sums:
            known = self._forms.get((Factored.of(p), 0))
            form = form.times((known or forms.expanded(p)).power(k))
        return form

    def _searched(self, x: Factored, effort: int) -> Form:
        if effort > 1 and (found := self._form(x, effort - 1)).is_minimal():
            return found
        form = min(self._with_powers(x, effort), key=_cost, default=None) if effort else None
        if form and self._is_far_shorter(form, x, _FAR**2):
            return form
        best = self._in_any_variables(x, effort)
        return form if form and form.cost < _CLEARLY * best.cost else best

    def _with_powers(self, x: Factored, effort: int) -> Iterator[Form]:
        for cofactor, power, rest, k in self._sums.powers(x):
            total = self._sum(Parts.of([power, rest], ONE), effort)
            yield total.power(k).times(self._form(cofactor, effort))
            if k == 1 and cofactor.denominator != ONE:
                yield self._sum(Parts.of([power, rest], cofactor), effort)

    def _in_any_variables(self, x: Factored, effort: int) -> Form:
        if not (shift := self._shifted(x)):
            return self._in_these_variables(x, effort)
        form = self._form(shift.value, effort)
        self.work.spend((10 + len(shift.sums)) * form.size())
        if shift.has_zero(form):
            return self._in_these_variables(x, effort)
        sums = {variable: self._form(Factored.of(q), effort) for variable, q in shift.sums.items()}
        form = changes.with_sums(form, sums)
        if self._is_far_shorter(form, x, _FAR**2):
            return form
        return min(form, self._in_these_variables(x, effort), key=_cost)

    def _shifted(self, x: Factored) -> shifts.Shifted | None:
        if x not in self._shifts:
            self._shifts[x] = shifts.shifted(x, self.factor)
        return self._shifts[x]

    def _is_far_shorter(self, form: Form, x: Factored, times: float) -> bool:
        """Whether the sums of x, as they stand, cost so many times as much, and are not small."""
        return NAME * sum(self._sums.size(p) for p, _ in x.sums) > times * max(form.cost, _SMALL)

    def _in_these_variables(self, x: Factored, effort: int) -> Form:
        if x.is_sum:
            return self._polynomial(x.sums[0][0], effort)
        if x.denominator == ONE:
            return self._factor_by_factor(x, effort)
        return self._fraction(x, effort)

    # Polynomials

    def _polynomial(self, p: Polynomial, effort: int) -> Form:
        self.work.spend(6 * len(p))
        if below := polynomials.series_divisor(p):
            return self._closed(p, [below], forms.expanded(p))
        if _is_plain(p):
            return forms.expanded(p)
        if even := changes.even_variables(p):
            self.work.spend(8 * len(p))
            return changes.doubled(self._form(Factored.of(changes.halved(p, even)), effort), even)
        # Of forms that cost the same, the first is taken.
        x, options = Factored.of(p), []
        if sources := self._sums.over_sources(p):
            options.append(self._sum(sources, effort))
        if effort:
            options.append(self._form(x, effort - 1))
        elif len(p) <= _FEW_TERMS:
            options.append(forms.expanded(p))
        elif sources:
            return options[0]
        options += self._as_sums(x, effort)
        best = min(options, key=_cost, default=None)
        if best is None or best.cost > NAME * self._sums.size(p):
            best = min([*options, forms.expanded(p)], key=_cost)
        if effort and (divisors := powers.series_divisors(p, self.work)):
            return self._closed(p, divisors, best)
        if effort and (variables := self._usual_variables(x)):
            form = self._in_reciprocals(x, variables, effort)
            return form if form.cost < _CLEARLY * best.cost else best
        return best

    def _closed(self, p: Polynomial, divisors: list[Polynomial], otherwise: Form) -> Form:
        """A series in closed form, as 1 + r + … + rⁿ⁻¹ is (1 − rⁿ)/(1 − r), unless it is short."""
        for q in divisors:
            p = polynomials.multiply(p, q, self.work)
        form = forms.expanded(p)
        for q, k in Counter(divisors).items():
            form = form.times(forms.expanded(q).power(-k))
        return form if form.cost < _CLOSED * otherwise.cost else otherwise

    # Products

    def _factor_by_factor(self, x: Factored, effort: int) -> Form:
        form = forms.product(x.ratio)
        for p, k in self._merged(x, effort).sums:
            form = form.times(self._form(Factored.of(p), effort).power(k))
        return form

    def _merged(self, x: Factored, effort: int) -> Factored:
        """x with factors multiplied out where that is shorter: 1 − a², for (1 − a)(1 + a)."""
        for (p, j), (q, k), product in mergers(x, self.work):
            common = min(j, k, key=abs)
            gone = [f for f, exponent in ((p, j), (q, k)) if exponent == common]
            saved = sum(self._form(Factored.of(f), effort).cost for f in gone)
            if self._form(Factored.of(product), effort).cost <= saved:
                apart = Factored.of(p, common).times(Factored.of(q, common))
                return self._merged(x.over(apart).times(Factored.of(product, common)), effort)
        return x

    # Fractions

    def _fraction(self, x: Factored, effort: int) -> Form:
        """The factors above the bar over those below it, unless a rearrangement is worth it."""
        divided = []
        if variables := self._usual_variables(x):
            divided.append(form := self._in_reciprocals(x, variables, effort))
            if self._is_far_shorter(form, x, _FAR):
                return form
        continued: list[Form] = []
        for form, fractions in self._divided_by_sums(x, effort):
            (divided if fractions > 1 else continued).append(form)
        others = [self._form(x, effort - 1)] if effort else []
        others += self._as_sums(x, effort)
        best = self._over_its_sums(x, max(effort - 1, 0))
        if effort and all(best.cost <= _FAR * form.cost for form in divided + others):
            best = self._over_its_sums(x, effort)
        best = min([best, *divided], key=_cost)
        saving = max(best.cost - _SMALL, 0) // 4 if x.denominator.sums else 0
        best = min([best, *(f for f in others if f.cost < best.cost - saving)], key=_cost)
        return min([best, *(f for f in continued if f.cost < _CONTINUED * best.cost)], key=_cost)

    def _over_its_sums(self, x: Factored, effort: int) -> Form:
        """x as one fraction, in which names below the bar may go to the terms above it."""
        form, below = self._factor_by_factor(x, effort), Factored(sums=x.denominator.sums)
        if not (x.ratio.down and 0 < len(below.sums) < len(x.sums)):
            return form
        above = self._form(x.times(below), effort)
        return min(form, above.times(self._form(below, effort).power(-1)), key=_cost)

    def _usual_variables(self, x: Factored) -> Packed:
        """The variables in whose reciprocals x has fewer names."""
        usual, kept, has_bar = 0, 0, x.denominator != ONE
        for p, k in x.sums:
            if len(p) > 2:
                self.work.spend(3 * len(p))
                own = changes.usual_variables(p)
                usual |= own & monomials.support(x.ratio.down) if k > 0 and has_bar else own
            elif not p[-1][0]:
                kept |= polynomials.present(p)  # or else 1 − a would become 1 − 1/a
        usual &= ~kept
        return usual if monomials.count(usual) > 1 else 0

    def _in_reciprocals(self, x: Factored, variables: Packed, effort: int) -> Form:
        self.work.spend(10 * sum(len(p) for p, _ in x.sums))
        form = self._form(changes.in_reciprocals(x, variables), effort)
        return changes.from_reciprocals(form, variables)

    def _divided_by_sums(self, x: Factored, effort: int) -> Iterator[tuple[Form, int]]:
        """x with both sides divided by sums, and how many fractions its denominator then has."""
        p, k = max(x.denominator.sums, key=lambda pair: len(pair[0]), default=((), 0))
        if len(p) < 3 or not effort or self.work.is_spent:
            return
        for divisor in scales.known_products(x, p, self.factor):
            if len(divisor.sums) > 1 or effort > 1:
                part = Factored.of(p).over(divisor)
                for total in self._as_sums(part, effort):
                    rest = self._form(x.times(part.power(k)), effort)
                    fractions = sum(term.divides_by_sum for term in total.brackets[0][0].terms)
                    yield total.power(-k).times(rest), fractions

    # Sums

    def _as_sums(self, x: Factored, effort: int) -> list[Form]:
        """The most promising ways to write x as a sum, or as a multiple of one."""
        if self.work.is_spent:
            return []
        candidates = self._sums.ranked(x, effort > 1) if effort else self._sums.obvious(x)
        candidates = candidates[: _WIDTHS[effort]]
        if len(candidates) < 2:
            return [self._sum(parts, effort) for parts in candidates]
        tried = [(self._sum(parts, effort - 1), parts) for parts in candidates]
        form, parts = min(tried, key=lambda pair: pair[0].cost)
        return [min(self._sum(parts, effort), form, key=_cost)]

    def _sum(self, parts: Parts, effort: int) -> Form:
        self.work.spend(10 + 6 * len(parts.terms))
        total = forms.total([self._form(term, effort) for term in parts.terms])
        return total if parts.common == ONE else total.times(self._form(parts.common, effort))


def _is_plain(p: Polynomial) -> bool:
    """Whether p has two terms, or none that share a variable or a number: nothing to collect."""
    names = sum([monomials.count(m) for m, _ in p])
    are_apart = names == monomials.count(polynomials.occurring(p))
    return len(p) == 2 or (are_apart and sum(abs(c) > 1 for _, c in p) < 2)
