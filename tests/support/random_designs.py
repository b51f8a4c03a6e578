"""Random designs, each as text and as dense NumPy matrices that share no code with gaussym."""

import math
import random
import zlib
from itertools import product

import numpy as np
import sympy

SIZES = {"i": "k", "j": "n", "h": "m"}
BOUND = {"i": "ii", "j": "jj", "h": "hh"}


def number(name, *units, shifted=None):
    """The value of a parameter or of data: large for variances, and small for covariances."""
    share = zlib.crc32(repr((name, units)).encode()) / 2**32
    low, width = {"v": (2, 2), "c": (0.02, 0.08), "b": (0.1, 0.3)}.get(name[0], (-1, 2))
    return low + width * share + (shifted or {}).get(name, 0)


def evaluate(x, scope):
    """A SymPy result at some sizes and labels."""
    if isinstance(x, sympy.Sum | sympy.Product):
        *inner, (index, first, last) = x.limits
        body = x.func(x.function, *inner) if inner else x.function
        units = range(round(evaluate(first, scope)), round(evaluate(last, scope)) + 1)
        values = [evaluate(body, scope | {index.name: unit}) for unit in units]
        return sum(values) if isinstance(x, sympy.Sum) else math.prod(values)
    if x.is_Indexed:
        return number(x.base.name, *(round(evaluate(i, scope)) for i in x.indices))
    if x.is_Symbol:
        return scope[x.name] if x.name in scope else number(x.name)
    if not x.args:
        return float(x)
    values = [evaluate(part, scope) for part in x.args]
    functions = {"Add": sum, "Mul": math.prod, "Pow": lambda v: v[0] ** v[1]}
    functions |= {"log": lambda v: math.log(v[0]), "KroneckerDelta": lambda v: v[0] == v[1]}
    return functions[type(x).__name__](values)


def member(family, letters):
    return f"{family}[{','.join(letters)}]" if letters else family


class Design:
    """Families over random sets of indices, with sums and means of the earlier ones."""

    def __init__(self, seed, varying=False):
        chance = random.Random(seed)
        self.letters = list(SIZES)[: chance.choice([1, 2, 2, 2, 3])]
        self.varying = chance.choice(self.letters) if varying else None
        self.families, self.terms, self.indexed, self.covariances = {}, {}, set(), []
        for family in "xyz"[: chance.choice([2, 3])]:
            own = [i for i in self.letters if chance.random() < 0.65]
            parents = [parent for parent in self.families if chance.random() < 0.75]
            self.terms[family] = [
                (parent, {i: self._use(chance, i, own) for i in self.families[parent]})
                for parent in parents
            ]
            self.families[family] = own
            names = [f"v{family}", f"a{family}", *(f"b{family}{x}" for x in parents)]
            if self.varying in own:
                self.indexed |= {name for name in names if chance.random() < 0.6}
        for x, y in product(self.families, repeat=2):
            shared = [i for i in self.families[x] if i in self.families[y]]
            apart = [i for i in shared if chance.random() < 0.5]
            if x <= y and chance.random() < 0.25 and (apart or x != y):
                self.covariances.append((x, y, apart))
        self.used = [i for i in self.letters if any(i in own for own in self.families.values())]
        self.text = "\n".join([*map(self._equation, self.families), *self._covariance_lines()])

    def _use(self, chance, i, own):
        sums = ["mean", "sum", *(["weighted"] if i == self.varying else [])]
        return chance.choice(["same"] * 6 + ["mean", "others"] if i in own else sums)

    def _parameter(self, name):
        return member(name, [self.varying] if name in self.indexed else [])

    def _equation(self, family):
        terms = [self._parameter(f"a{family}")]
        for parent, uses in self.terms[family]:
            term = member(parent, [i if use == "same" else BOUND[i] for i, use in uses.items()])
            for i, use in uses.items():
                weight = {"weighted": f"bw[{BOUND[i]}]*", "others": f"({BOUND[i]} != {i})*"}
                function = "mean" if use == "mean" else "sum"
                if use != "same":
                    span = f"{BOUND[i]} in 1..{SIZES[i]}"
                    term = f"{function}({weight.get(use, '')}{term} for {span})"
            terms.append(f"{self._parameter(f'b{family}{parent}')}*{term}")
        own = self.families[family]
        right = f"{' + '.join(terms)} + N(0, {self._parameter(f'v{family}')})"
        return f"{member(family, own)} = {right}{_ranges({i: i for i in own})}"

    def _covariance_lines(self):
        for x, y, apart in self.covariances:
            second = {BOUND[i] if i in apart else i: i for i in self.families[y]}
            value = "".join(f"*({i} != {BOUND[i]})" for i in apart)
            ranges = _ranges({i: i for i in self.families[x]} | second)
            pair = f"{member(x, self.families[x])}, {member(y, second)}"
            yield f"cov({pair}) = c{x}{y}{value}{ranges}"

    def variables(self, sizes):
        return [
            (family, units)
            for family, own in self.families.items()
            for units in product(*(range(1, sizes[SIZES[i]] + 1) for i in own))
        ]

    def moments(self, sizes, shifted=None):
        """μ and V, with some parameters shifted."""
        variables = self.variables(sizes)
        size = len(variables)
        slopes, errors, intercepts = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
        for row, (family, units) in enumerate(variables):
            at = dict(zip(self.families[family], units, strict=True))

            def value(name, at=at):
                own = [at[self.varying]] if name in self.indexed else []
                return number(name, *own, shifted=shifted)

            intercepts[row], errors[row, row] = value(f"a{family}"), value(f"v{family}")
            for column, (other, others) in enumerate(variables):
                there = dict(zip(self.families[other], others, strict=True))
                for uses in (uses for parent, uses in self.terms[family] if parent == other):
                    weights = (
                        _weight(use, at.get(i), there[i], sizes[SIZES[i]])
                        for i, use in uses.items()
                    )
                    slopes[row, column] = value(f"b{family}{other}") * math.prod(weights)
                for x, y, apart in self.covariances:
                    is_pair = all((at[i] != there[i]) == (i in apart) for i in at if i in there)
                    if {x, y} == {family, other} and is_pair:
                        errors[row, column] += number(f"c{x}{y}", shifted=shifted)
        inverse = np.linalg.inv(np.eye(size) - slopes)
        return inverse @ intercepts, inverse @ errors @ inverse.T


def _weight(use, here, there, size):
    weights = {"same": here == there, "others": here != there, "mean": 1 / size, "sum": 1}
    return weights.get(use, number("bw", there))


def _ranges(letters):
    spans = [f"{letter} in 1..{SIZES[i]}" for letter, i in letters.items()]
    return f" for {', '.join(spans)}" if spans else ""
