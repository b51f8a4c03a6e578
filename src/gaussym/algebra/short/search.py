"""The search for the form of a value that costs least to read.

A value is written as the product of its factors, or one factor is split and the value becomes a
sum, or both sides of its bar are divided by the same thing. The parts are then searched in turn.

At effort 0 one split is taken unseen. At effort 1 the splits are ranked by a rough size, and the
first is taken. At each higher effort more of them are tried, at the effort below, and the winner's
parts are searched again. Whenever the work runs out, the rest is written as it stands.
"""

from collections.abc import Iterator
from itertools import chain, combinations
from typing import Any, NamedTuple

from gaussym.algebra.backend import Backend
from gaussym.algebra.short import forms, monomials, polynomials, scales, splits
from gaussym.algebra.short.factors import LONG_SERIES, Factorizer
from gaussym.algebra.short.forms import Form
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.products import ONE, UNIT, Factored, Ratio, shared
from gaussym.algebra.short.splits import Split
from gaussym.algebra.short.work import Work

_WIDTHS = (1, 1, 4, 10)
"""How many splits are tried, at each effort."""

EFFORTS = range(len(_WIDTHS))

_SOURCES_MARGIN = forms.NAME
"""A sum over sources is chosen even if it costs this much more than another form."""

_FALSE_POLE = 3 * forms.NAME // 2
"""The further cost of dividing by something where the value has no bar at all."""

_MAX_DEPTH = 40
_MAX_MERGED_TERMS = 400


class Parts(NamedTuple):
    """A value as common·Σ terms."""

    common: Factored
    terms: tuple[Factored, ...]


class Search:
    """Finds forms within one bound on the work, and remembers them for values that come again."""

    def __init__(self, backend: Backend[Any], work: Work) -> None:
        self.work, self.factor = work, Factorizer(backend, work)
        self._forms: dict[tuple[Factored, int], Form] = {}
        self._ranked: dict[tuple[Factored, bool], list[Parts]] = {}
        self._splits: dict[tuple[Polynomial, bool], list[Split]] = {}
        self._sizes: dict[tuple[Polynomial, int], int] = {}
        self._depth = 0

    def form(self, x: Factored, effort: int) -> Form:
        """The best form of x that this effort finds."""
        self.work.spend(6)
        if not x.sums:
            return forms.product(x.ratio)
        if x.ratio.top < 0:
            return forms.negative(self.form(x.times(Factored(Ratio(-1))), effort))
        if (x, effort) not in self._forms:
            if self.work.is_spent or self._depth > _MAX_DEPTH:
                return self._as_it_stands(x)
            self.work.spend(30)
            self._depth += 1
            self._forms[x, effort] = self._searched(x, effort)
            self._depth -= 1
        return self._forms[x, effort]

    def _as_it_stands(self, x: Factored) -> Form:
        """The factors of x, each in the best form that has been found so far."""
        form = forms.product(x.ratio)
        for p, k in x.sums:
            found = (self._forms.get((Factored.of(p), effort)) for effort in reversed(EFFORTS))
            form = form.times((next(filter(None, found), None) or forms.expanded(p)).power(k))
        return form

    def _searched(self, x: Factored, effort: int) -> Form:
        (p, exponent), *others = x.sums
        if x.ratio != UNIT or exponent != 1 or others:
            options = [self._factor_by_factor(x, effort)]
        elif _is_plain(p):
            self.work.spend(4 * len(p))
            return forms.expanded(p)
        else:
            self.work.spend(4 * len(p))
            options = [forms.expanded(p), *self._series(p)]
        if effort > 0:
            options.append(self.form(x, effort - 1))
        options += self._sums(x, effort)
        options += self._rescaled(x, effort)
        best = min(options, key=_cost)
        if x == Factored.of(p) and (split := splits.by_source(p, 0, self.factor)):
            over_sources = self._sum(self._parts(split, ONE), effort)
            if over_sources.cost <= best.cost + _SOURCES_MARGIN:
                return over_sources
        return best

    # Products

    def _factor_by_factor(self, x: Factored, effort: int) -> Form:
        form = forms.product(x.ratio)
        for p, k in self._merged(x, effort).sums:
            form = form.times(self.form(Factored.of(p), effort).power(k))
        return form

    def _merged(self, x: Factored, effort: int) -> Factored:
        """x with factors multiplied out where that is shorter: 1 − a², for (1 − a)(1 + a)."""
        for (p, j), (q, k) in combinations(x.sums, 2):
            self.work.spend(1)
            if j * k < 0 or self.work.is_spent or not _may_merge(p, q):
                continue
            product = polynomials.multiply(p, q, self.work)
            if len(product) >= len(p) + len(q) and [m for m, _ in p] != [m for m, _ in q]:
                continue
            common = min(j, k, key=abs)
            gone = [f for f, exponent in ((p, j), (q, k)) if exponent == common]
            saved = sum(self.form(Factored.of(f), effort).cost for f in gone)
            if self.form(Factored.of(product), effort).cost <= saved:
                apart = Factored.of(p, common).times(Factored.of(q, common))
                return self._merged(x.over(apart).times(Factored.of(product, common)), effort)
        return x

    def _series(self, p: Polynomial) -> Iterator[Form]:
        """A long 1 + r + … + rⁿ⁻¹ as (1 − rⁿ)/(1 − r)."""
        if len(p) >= LONG_SERIES and (ratio := polynomials.geometric_ratio(p)):
            below = (ratio, (0, -1))
            above = polynomials.multiply(p, below, self.work)
            yield forms.expanded(above).times(forms.expanded(below).power(-1))

    def _rescaled(self, x: Factored, effort: int) -> Iterator[Form]:
        """x with one of its factors divided by something, and the rest making up for that."""
        if x == Factored.of(x.sums[0][0]):
            return
        below = [pair for pair in x.sums if pair[1] < 0]
        p, k = max(below or x.sums, key=lambda pair: len(pair[0]))
        if len(p) < 3:
            return
        self.work.spend(4 * len(p))
        usual = scales.usual_monomial(p)
        divisors = []
        if usual and (below or not x.ratio.down or len(x.sums) > 1):
            divisors.append(Factored(Ratio(1, usual)))
        if below and effort > 0:
            divisors += scales.known_products(x, self.factor)
        for divisor in divisors:
            part = Factored.of(p).over(divisor)
            sums = list(self._sums(part, effort))
            if sums:
                rest = self.form(x.over(part.power(k)), effort)
                form = min(sums, key=_cost).power(k).times(rest)
                has_bar = below or x.ratio.down
                yield form if has_bar else form._replace(cost=form.cost + _FALSE_POLE)

    # Sums

    def _sums(self, x: Factored, effort: int) -> Iterator[Form]:
        """The most promising way to write x as a sum, or as a multiple of one."""
        if self.work.is_spent:
            return
        candidates = (self._ranked_parts(x, effort > 1) if effort else self._obvious(x))[
            : _WIDTHS[effort]
        ]
        if len(candidates) > 1:
            tried = [(self._sum(parts, effort - 1), parts) for parts in candidates]
            form, parts = min(tried, key=lambda pair: pair[0].cost)
            yield form
            candidates = [parts]
        if candidates:
            yield self._sum(candidates[0], effort)

    def _sum(self, parts: Parts, effort: int) -> Form:
        self.work.spend(10 + 4 * len(parts.terms))
        total = forms.total([self.form(term, effort) for term in parts.terms])
        return total if parts.common == ONE else total.times(self.form(parts.common, effort))

    def _parts(self, split: Split, cofactor: Factored) -> Parts:
        """The parts times the cofactor, with what they then share taken out."""
        self.work.spend((6 if cofactor == ONE else 20) * len(split))
        terms = [self.factor(part).times(cofactor) for part in split]
        if (common := shared(terms)) != ONE:
            inverse = common.power(-1)
            terms = [term.times(inverse) for term in terms]
        return Parts(common, tuple(terms))

    def _obvious(self, x: Factored) -> list[Parts]:
        """A split that is found without comparing any: by a divisor, or by a frequent variable."""
        for p, cofactor in _splittable(x):
            self.work.spend(10 + 3 * len(p))
            counts = splits.by_frequency(p)
            if cofactor == ONE:
                split = splits.unrelated(p)
                if len(split) < 2:
                    split = splits.by_variable(p, counts[0][0])
                return [self._parts(split, ONE)]
            for variable, _ in counts:
                if monomials.degree(x.ratio.down, variable):
                    return [self._parts(splits.by_variable(p, variable), cofactor)]
        return []

    def _ranked_parts(self, x: Factored, thorough: bool) -> list[Parts]:
        """The ways to write x as a sum, from the smallest rough size up."""
        if (x, thorough) not in self._ranked:
            found: dict[Parts, int] = {}
            for p, cofactor in _splittable(x):
                for split in self._splits_over(p, cofactor.denominator, thorough):
                    if self.work.is_spent:
                        break
                    parts = self._parts(split, cofactor)
                    # If nothing cancels, the split is one for the search of p alone.
                    if cofactor == ONE or parts.common.denominator != cofactor.denominator:
                        found[parts] = sum(map(self._rough_size, parts.terms))
                        found[parts] += self._rough_size(parts.common, alone=False)
            self._ranked[x, thorough] = sorted(found, key=found.__getitem__)
        return self._ranked[x, thorough]

    def _splits_over(self, p: Polynomial, below: Factored, thorough: bool) -> list[Split]:
        if (p, thorough) not in self._splits:
            own = chain(splits.groupings(p), splits.squares(p, self.factor))
            if thorough:
                own = chain(own, splits.around_inner_factors(p, self.factor))
            self._splits[p, thorough] = self._distinct(own)
        over = [splits.multiples(p, divisor, self.work) for divisor, _ in below.sums]
        if thorough:
            over.append(splits.partial_fractions(p, below, self.factor))
        return list(dict.fromkeys(self._splits[p, thorough] + self._distinct(chain(*over))))

    def _distinct(self, found: Iterator[Split]) -> list[Split]:
        kept = []
        for split in found:
            if self.work.is_spent:
                break
            self.work.spend(4 + sum(map(len, split)) // 2)
            if len(split) > 1 and all(split):
                kept.append(tuple(sorted(split)))
        return list(dict.fromkeys(kept))

    def _rough_size(self, x: Factored, alone: bool = True) -> int:
        """The size of x with its factors expanded, or with one of them divided term by term."""
        self.work.spend(3 + 2 * len(x.sums))
        above = [p for p, k in x.sums if k > 0]
        size = x.ratio.size(alone and not above) + sum([self._size(p) for p, _ in x.sums])
        if above and (down := x.ratio.down):
            p = max(above, key=len)
            size -= max(0, self._size(p) + monomials.count(down) - self._size(p, down))
        return size

    def _size(self, p: Polynomial, down: int = 0) -> int:
        """The names and numbers of p/down, term by term."""
        if (size := self._sizes.get((p, down))) is None:
            self.work.spend(len(p) * (3 if down else 1))
            size = 0
            for m, c in p:
                common = monomials.gcd(m, down)
                size += monomials.count(m + down - 2 * common) + (abs(c) != 1 or m == common)
            self._sizes[p, down] = size
        return size


def _cost(form: Form) -> int:
    return form.cost


def _is_plain(p: Polynomial) -> bool:
    """Whether no two terms share a variable or a number, so that nothing can be collected."""
    seen = 0
    for m, _ in p:
        if seen & (present := monomials.support(m)):
            return len(p) == 2
        seen |= present
    return sum(abs(c) > 1 for _, c in p) < 2


def _may_merge(p: Polynomial, q: Polynomial) -> bool:
    if len(p) * len(q) > _MAX_MERGED_TERMS:
        return False
    first, second = (monomials.support(polynomials.occurring(f)) for f in (p, q))
    return first == second


def _splittable(x: Factored) -> list[tuple[Polynomial, Factored]]:
    """The sums of x that are worth splitting here, the longest first, each with the rest of x.

    Those are x itself if it is one sum, and else the sums over a bar, since parts may cancel.
    """
    if x != Factored.of(x.sums[0][0]) and x.denominator == ONE:
        return []
    above = sorted((p for p, k in x.sums if k == 1), key=len, reverse=True)
    return [(p, x.over(Factored.of(p))) for p in above[:2]]
