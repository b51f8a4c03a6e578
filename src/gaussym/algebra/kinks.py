"""Points on every side of the places where abs(p) or √p changes its formula."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import pairwise
from math import prod

from gaussym.algebra.formula import Call, Generator, Terms

_HIGHEST_DEGREE = 40
_MOST_PARAMETERS = 8
_OFF_CENTRE = Fraction(4513, 10007)


def around_kinks(
    generators: tuple[Generator, ...], point: Mapping[str, Fraction]
) -> Iterator[dict[str, Fraction]]:
    """The point, moved along each axis to between and beyond the zeros of the calls' arguments.

    >>> import gaussym as gs
    >>> generators = gs.Scalar("abs((a - 20)*(a - 30))").formula().generators
    >>> [round(point["a"]) for point in around_kinks(generators, {"a": Fraction(1)})]
    [14, 25, 44]
    """
    zeros: defaultdict[str, set[float]] = defaultdict(set)
    for call in generators:
        if isinstance(call, Call) and call.function in ("abs", "pow") and call.depth == 1:
            for name in call.arguments[0].parameters[:_MOST_PARAMETERS]:
                for side in call.arguments[0]:
                    zeros[name].update(_zeros(side, name, point))
    for name, found in zeros.items():
        if places := sorted(map(Fraction, found)):
            ends = places[0] - 1 - abs(places[0]) / 2, places[-1] + 1 + abs(places[-1])
            for low, high in pairwise([ends[0], *places, ends[1]]):
                yield {**point, name: low + (high - low) * _OFF_CENTRE}


def _zeros(terms: Terms, name: str, point: Mapping[str, Fraction]) -> list[float]:
    """Roughly the real parts of the zeros in one parameter: they only steer the sampling."""
    import numpy

    coefficients: defaultdict[int, Fraction] = defaultdict(Fraction)
    for monomial, c in terms:
        rest = prod(point[str(g)] ** e for g, e in monomial if g != name)
        coefficients[dict(monomial).get(name, 0)] += c * rest
    largest, degree = max(map(abs, coefficients.values()), default=0), max(coefficients, default=0)
    if not largest or degree > _HIGHEST_DEGREE:
        return []
    scaled = [round(float(coefficients[e] / largest), 200) for e in range(degree, -1, -1)]
    return [float(f"{root.real:.6g}") for root in numpy.roots(scaled)]
