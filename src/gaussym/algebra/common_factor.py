"""The factor that all the entries of a matrix share."""

from functools import reduce

from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar
from gaussym.expressions.formula import ONE, lowest_sign
from gaussym.resources.budget import derivation


@derivation
def split_common_factor(matrix: Matrix) -> tuple[Scalar, Matrix]:
    """g and M/g, where g is the numerators' gcd over a denominator.

    That denominator is the least common multiple of all, if it leaves fewer symbols to print,
    and otherwise their gcd.

    >>> split_common_factor(Matrix([["2*v/(1 - a)", "4*v/(1 - a^2)"]]))[1]
    [ 1 + a  2 ]
    """
    entries = [x for x in {id(x.entry): x for x in matrix.entries().values()}.values() if x]
    if not entries or matrix.shape == (1, 1):
        return Scalar(1, matrix.backend), matrix
    above = reduce(_gcd, (x.numerator for x in entries))
    denominators = {x.formula(): x for x in (entry.denominator for entry in entries)}
    candidates = [reduce(_gcd, denominators.values())]
    # Unrelated denominators have a multiple too long to help, or even to compute.
    multiple, most = candidates[0], 2 * max(len(x.numerator) for x in denominators)
    for x in denominators.values():
        multiple *= (x / multiple).numerator
        if len(multiple.formula().numerator) > most:
            break
    else:
        candidates.insert(0, multiple)
    factors = {g.formula(): g for g in (_positive(above / below) for below in candidates)}
    return min((_split(matrix, g) for g in factors.values()), key=_symbols)


def _split(matrix: Matrix, g: Scalar) -> tuple[Scalar, Matrix]:
    """g and M/g; or both negated, where a difference in g can take the first entry's sign."""
    rest, formula = matrix / g, g.formula()
    if any(len({c > 0 for _, c in side}) > 1 for side in formula):
        entries = rest.entries()
        if all(c < 0 for _, c in entries[min(entries)].formula().numerator):
            return -g, -rest
    return g, rest


def _gcd(p: Scalar, q: Scalar) -> Scalar:
    """In lowest terms, q/p has p/gcd(p, q) below its bar."""
    return p if p.constant == 1 else p / (q / p).denominator


def _positive(x: Scalar) -> Scalar:
    """x or −x, whichever has a positive term of least degree."""
    return x * lowest_sign(x.formula().numerator)


def _symbols(split: tuple[Scalar, Matrix]) -> int:
    """How many names and numbers are printed; a fraction bar counts as two."""
    factor, rest = split
    count = 0
    for above, below in [factor.formula(), *rest.formulas().values()]:
        count += 0 if below == ONE else 2
        for monomial, c in above + below:
            has_number = abs(c) != 1 or not monomial
            count += len(monomial) + has_number
    return count
