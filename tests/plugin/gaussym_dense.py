from sympy import ZZ, Poly, symbols

from gaussym import Backend


class DenseBackend(Backend):
    """SymPy's dense polynomials."""

    name = "dense"

    def polynomial(self, terms, generators):
        width = max(generators, 1)
        dense = {tuple(dict(m).get(i, 0) for i in range(width)): c for m, c in terms}
        return Poly.from_dict(dense, symbols(f"x:{width}"), domain=ZZ)

    def terms(self, p):
        return [(tuple((i, e) for i, e in enumerate(m) if e), int(c)) for m, c in p.terms() if c]

    def size(self, p):
        return p.length()

    def add(self, p, q):
        return p + q

    def negate(self, p):
        return -p

    def multiply(self, p, q):
        return p * q

    def divide(self, p, q):
        quotient, remainder = p.div(q, auto=False)
        return quotient if remainder.is_zero else None

    def gcd(self, p, q):
        common = p.gcd(q)
        return common if common.LC() > 0 else -common
