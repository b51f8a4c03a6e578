"""The ways to write a value as a sum of products, ranked by a rough size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from gaussym.algebra.short import monomials, splits
from gaussym.algebra.short.factors import Factorizer, mergers
from gaussym.algebra.short.monomials import Packed
from gaussym.algebra.short.polynomials import Polynomial
from gaussym.algebra.short.powers import PowerAndRest, powers_with_rests
from gaussym.algebra.short.products import ONE, Factored, shared
from gaussym.algebra.short.splits import Split


class Parts(NamedTuple):
    """A value as common·Σ terms."""

    common: Factored
    terms: tuple[Factored, ...]

    @classmethod
    def of(cls, terms: Iterable[Factored], cofactor: Factored) -> Parts:
        """The terms times the cofactor, with what they then share taken out."""
        terms = [term.times(cofactor) for term in terms]
        if (common := shared(terms)) != ONE:
            inverse = common.power(-1)
            terms = [term.times(inverse) for term in terms]
        return cls(common, tuple(terms))


class Sums:
    """Splits one factor of a value, factors the parts, and cancels. It remembers what it found."""

    def __init__(self, factor: Factorizer) -> None:
        self.factor, self.work = factor, factor.work
        self._ranked: dict[tuple[Factored, bool], list[Parts]] = {}
        self._splits: dict[tuple[Polynomial, bool], list[Split]] = {}
        self._sources: dict[tuple[Polynomial, Packed], Parts | None] = {}
        self._powers: dict[Factored, list[PowerAndRest]] = {}
        self._sizes: dict[tuple[Polynomial, Packed], int] = {}

    def obvious(self, x: Factored) -> list[Parts]:
        """At most one sum, found without comparing any: by a divisor, or a frequent variable."""
        for p, cofactor in _splittable(x):
            self.work.spend(10 + 3 * len(p))
            counts = splits.by_frequency(p)
            if cofactor == ONE:
                split = splits.unrelated(p)
                if len(split) < 2:
                    split = splits.by_variable(p, counts[0][0])
                return [self._parts(split, ONE)]
            for split in self._proper(splits.at_zero(p, cofactor.denominator, self.work))[:1]:
                return [self._parts(split, cofactor)]
            for variable, _ in counts:
                if monomials.degree(x.ratio.down, variable):
                    return [self._parts(splits.by_variable(p, variable), cofactor)]
        return []

    def over_sources(self, p: Polynomial, excluded: Packed = 0) -> Parts | None:
        """p as weights times sources, none of which is `excluded`."""
        if (p, excluded) not in self._sources:
            if self.work.is_spent:
                return None
            split = splits.by_source(p, excluded, self.factor)
            self._sources[p, excluded] = self._parts(split, ONE) if split else None
        return self._sources[p, excluded]

    def powers(self, x: Factored) -> list[PowerAndRest]:
        """The ways to write x with a power of a sum and a rest."""
        if x not in self._powers:
            self._powers[x] = list(dict.fromkeys(powers_with_rests(x, self.factor)))
        return self._powers[x]

    def ranked(self, x: Factored, thorough: bool) -> list[Parts]:
        """The sums from the smallest rough size up. The dearer kinds are for the `thorough`."""
        if (x, thorough) not in self._ranked:
            sizes: dict[Parts, int] = {}
            for p, cofactor in _splittable(x):
                for parts in self._all_parts(p, cofactor, thorough):
                    if self.work.is_spent:
                        break
                    # If nothing cancels, the split is one for the search of p alone.
                    if cofactor == ONE or parts.common.denominator != cofactor.denominator:
                        sizes[parts] = sum(map(self._rough_size, parts.terms))
                        sizes[parts] += self._rough_size(parts.common, alone=False)
            self._ranked[x, thorough] = sorted(sizes, key=sizes.__getitem__)
        return self._ranked[x, thorough]

    def size(self, p: Polynomial, down: Packed = 0) -> int:
        """The names and numbers of p/down, term by term."""
        if (size := self._sizes.get((p, down))) is None:
            self.work.spend(len(p) * (3 if down else 1))
            size = 0
            for m, c in p:
                common = monomials.gcd(m, down)
                size += monomials.count(m + down - 2 * common) + (abs(c) != 1 or m == common)
            self._sizes[p, down] = size
        return size

    def _rough_size(self, x: Factored, alone: bool = True) -> int:
        """The size of x with its factors expanded, or with one of them divided term by term."""
        self.work.spend(3 + 2 * len(x.sums))
        above = [p for p, k in x.sums if k > 0]
        size = x.ratio.size(alone and not above) + sum([self.size(p) for p, _ in x.sums])
        if above and (down := x.ratio.down):
            p = max(above, key=len)
            size -= max(0, self.size(p) + monomials.count(down) - self.size(p, down))
        return size

    def _all_parts(self, p: Polynomial, cofactor: Factored, thorough: bool) -> Iterator[Parts]:
        below = cofactor.denominator
        divisors = [product for _, _, product in mergers(below, self.work)]
        divisors += [q for q, _ in below.sums]
        by_divisor = [splits.multiples(p, divisor, self.work) for divisor in divisors]
        by_divisor.insert(0, splits.at_zero(p, below, self.work))
        if thorough:
            by_divisor.append(splits.partial_fractions(p, below, self.factor))
        for split in dict.fromkeys(self._own(p, thorough) + self._proper(chain(*by_divisor))):
            yield self._parts(split, cofactor)
        multiplied = [splits.near_multiples(p, q, self.work) for q, _ in below.sums]
        if cofactor == ONE:
            multiplied.append(splits.squares_from_products(p, self.work))
        for multiplier, split in chain(*multiplied):
            yield self._parts(split, cofactor.over(Factored(multiplier)))

    def _own(self, p: Polynomial, thorough: bool) -> list[Split]:
        """The splits that do not depend on what p is divided by."""
        if (p, thorough) not in self._splits:
            if thorough:
                found = self._own(p, False) + self._proper(
                    splits.around_inner_factors(p, self.factor)
                )
            else:
                found = self._proper(chain(splits.groupings(p), splits.squares(p, self.factor)))
            self._splits[p, thorough] = found
        return self._splits[p, thorough]

    def _proper(self, found: Iterable[Split]) -> list[Split]:
        """Those splits that have several parts, as far as the work goes."""
        kept = []
        for split in found:
            if self.work.is_spent:
                break
            self.work.spend(4 + sum(map(len, split)) // 2)
            if len(split) > 1 and all(split):
                kept.append(tuple(sorted(split)))
        return kept

    def _parts(self, split: Split, cofactor: Factored) -> Parts:
        self.work.spend((8 if cofactor == ONE else 20) * len(split))
        return Parts.of(map(self.factor, split), cofactor)


def _splittable(x: Factored) -> list[tuple[Polynomial, Factored]]:
    """The sums of x that are worth splitting here, the longest first, each with the rest of x.

    Those are x itself if it is one sum, and else the sums over a bar, since parts may cancel.
    """
    if x.denominator == ONE and not x.is_sum:
        return []
    above = sorted((p for p, k in x.sums if k == 1), key=len, reverse=True)
    return [(p, x.over(Factored.of(p))) for p in above[:2]]
