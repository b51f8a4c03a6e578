"""The search for the short form: what it finds, and what always holds of it."""

import os
import subprocess
import sys
from fractions import Fraction
from random import Random
from statistics import mean

import pytest

import gaussym as gs
import textbook_forms
from gaussym.algebra.short.size import size
from gaussym.algebra.short.trees import short_trees
from gaussym.expressions.grammar import parse_expression
from gaussym.printing.notation import Notation


def short(text, backend=None):
    return Notation().tree(gs.Scalar(text, backend).short())


def size_of(text):
    return size(parse_expression(text))


@pytest.mark.parametrize(
    "part", ["REFERENCE", "TUNED_ON", "KEPT_ASIDE", "BY_FIELD", "BY_FIELD_ASIDE", "LARGE"]
)
def test_as_short_as_the_textbooks(part):
    ratios = []
    for text in getattr(textbook_forms, part):
        found = short(text)
        assert gs.Scalar(found) == gs.Scalar(text)
        ratios.append(size_of(found) / size_of(text))
    assert mean(ratios) <= 1.1
    assert max(ratios) <= 2


@pytest.mark.parametrize(
    "text",
    [
        # Factors, and the signs that people choose
        "s^4*(s + 2*t)^4",
        "v/(1 - a^2)",
        "-a/(1 - a^2)",
        "(b - a)/v",
        "(1 - a)^2*(1 + b)",
        "(1 + (n - 1)*r)^2/(n*(n - 1))",
        "-c/(v*w - c^2)",
        "(vx + vy - 2*c)/n",
        "(n - 1)/(n - p - 1)",
        "s^2 + 3*s*t + t^2",
        # Sums over sources, and weights times data
        "(a*b + c)^2*vx + b^2*vm + vy",
        "a^2*b^2*vx + b^2*vm + vy",
        "(m*s + n*t*y)/(s + n*t)",
        # Sums of fractions
        "(1 + a^2)/v + b^2/w",
        "c0 + c1*c2/(1 - c3^2)",
        "1/A + 1/(s1 + t) + 1/(s2 + t) + 1/(s3 + t)",
        "1/(1 + l1^2/p1 + l2^2/p2 + l3^2/p3)",
        "(y1/(s1 + t) + y2/(s2 + t) + y3/(s3 + t))/(1/(s1 + t) + 1/(s2 + t) + 1/(s3 + t))",
        "s*t/(s + n*t)",
        "n1/(1 + (n1 - 1)*r) + n2/(1 + (n2 - 1)*r) + n3/(1 + (n3 - 1)*r)",
        "(v1/n1 + v2/n2 + v3/n3)^2"
        "/(v1^2/(n1^2*(n1 - 1)) + v2^2/(n2^2*(n2 - 1)) + v3^2/(n3^2*(n3 - 1)))",
        # Squares and other powers with a rest
        "e + (l1 + l2 + l3)^2",
        "(y1 - m)^2 + (y2 - m)^2 + (y3 - m)^2",
        "5*(x1^2 + x2^2 + x3^2 + x4^2 + x5^2) - (x1 + x2 + x3 + x4 + x5)^2",
        "(1 + a + b)^4 - a*b",
        "1 - (1 - r)^3",
        "1 - (1 - r)^5",
        "1 - (1 - r)^6",
        "1 - s^4/(s + t)^4",
        "((1 + i)^10 - 1)/i",
        "v*(1 - (a + b)^10)/(1 - (a + b)^2)",
        "(sqrt(v) - sqrt(w))^2",
        "r/(1 - r^2)^(3/2)",
        # Series, and calls
        "(a^6 - b^6)/(a - b)",
        "(11 - 12*r + r^12)/(1 - r)^2",
        "v*(1 + a^2 + a^4 + a^6)",
        "v*(1 - a^20)/(1 - a^2)",
        "v*(1 - a^(2*t + 2))/(1 - a^2)",
        "log(1/v + 1/w)/sqrt((1 - a^2)*(1 - b^2))",
    ],
)
def test_comes_back_as_people_write_it(text):
    assert short(text) == text


NAMES = ["a", "b", "n", "s", "t", "v", "y1", "y2"]


def random_text(random, depth, leaves):
    if depth == 0 or random.random() < 0.1:
        return random.choice([*leaves, "1", "2", "3"])
    left = random_text(random, depth - 1, leaves)
    if random.random() < 0.1:
        return f"({left})^{random.choice([2, 3])}"
    return f"({left} {random.choice('++--**/')} {random_text(random, depth - 1, leaves)})"


def random_scalars(seed, count, calls=()):
    random = Random(seed)
    while count:
        leaves = random.sample(NAMES, random.randint(1, 6)) + list(calls)
        text = random_text(random, random.randint(2, 5), leaves)
        try:
            yield text, gs.Scalar(text), random.choice([300, 3_000, 30_000])
        except gs.ModelError:
            continue  # it divides by 0
        count -= 1


def in_fractions(text, point):
    """The value by Python's own arithmetic, which shares nothing with gaussym's."""
    exact = "".join(f" {c} " if c in "()+-*/^" else c for c in text).split()
    words = (f"Fraction({word})" if word.isdigit() else word.replace("^", "**") for word in exact)
    return eval(" ".join(words), {"Fraction": Fraction}, point)


def test_equals_the_original_and_is_never_longer_at_any_bound():
    point = {name: Fraction(Random(name).randrange(10**9), 10**9 + 7) for name in NAMES}
    for text, x, steps in random_scalars(1, 200):
        found = Notation().tree(short_trees([x.formula()], x.backend, steps)[0])
        assert in_fractions(found, point) == in_fractions(text, point)
        assert gs.Scalar(found).formula() == x.formula()
        assert size_of(found) <= size_of(x.text(form="expanded"))


def test_the_same_holds_with_calls():
    calls = ["sqrt(1 + v)", "sqrt(v)", "a^t", "cos(s)", "exp(-b)"]
    for _, x, steps in random_scalars(2, 40, calls):
        found = Notation().tree(short_trees([x.formula()], x.backend, steps)[0])
        assert gs.Scalar(found) == x
        assert size_of(found) <= size_of(x.text(form="expanded"))


HARD_TO_FACTOR = [
    "(a^3 + b^3*c^3 + 2*c)*(a^3*b - b^4 + c^3)/(1 - a^6)",
    "(s + 2*t)^5*(s - t)^3/((1 - a^3)*(1 + a^3*b^3 + b^7))",
]


def test_is_the_same_on_every_backend(backend):
    for text in HARD_TO_FACTOR + textbook_forms.REFERENCE[:11]:
        assert short(text, backend) == short(text)


def test_does_not_depend_on_the_derivation():
    factors = [gs.Scalar(text) for text in ("1 - a^2", "1 + a + b^2", "a^2 - b^3")]
    one_by_one = gs.Scalar("v + a") / factors[0] / factors[1] / factors[2]
    at_once = gs.Scalar(one_by_one.text(form="expanded"))
    assert one_by_one.short() == at_once.short()


def test_does_not_depend_on_hashing_and_needs_no_sympy():
    script = (
        "import sys, gaussym as gs\n"
        "print(gs.dlm(3, backend='flint').given(['y1', 'y2', 'y3']).covariance().text(width=90))\n"
        "print(gs.Scalar('(a + sqrt(v))^2/(b + cos(w)) + 1/(n - 1)', 'flint').text())\n"
        "assert 'sympy' not in sys.modules"
    )
    pytest.importorskip("flint")
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def test_entries_with_one_denominator_show_it_alike():
    inverse = gs.symmetric("s", 4).inv()
    trees = short_trees(inverse.formulas().values(), inverse.backend)
    assert len({tree.factors[-1] for tree in trees}) == 1


def test_no_entry_hides_the_denominator_that_the_others_show():
    smoothed = gs.dlm(3).given(["y1", "y2", "y3"]).covariance()
    trees = short_trees(smoothed.formulas().values(), smoothed.backend)
    assert len({tree.factors[-1] for tree in trees}) == 1


def test_text_comes_back_no_longer_than_it_was_typed():
    text = "k*(1 - 2/(9*k) + z*sqrt(2/(9*k)))^3"
    found = gs.shorten(text)
    assert found.subs({"k": 2, "z": 3}) == 2 * Fraction(17, 9) ** 3
    assert size_of(str(found)) <= size_of(text) + 3  # SymPy takes √2/3 out of the root


def test_what_is_no_formula_is_refused_by_its_kind():
    with pytest.raises(gs.ModelError, match="a formula or a matrix, not a Gaussian"):
        gs.shorten(gs.ar1(2).given("x0"))


@pytest.mark.parametrize(
    "text",
    [
        " + ".join(f"a{i}*b" for i in range(120)),
        "(1 + a)*(1 - b^1000*a + b)",
        "(10^400*a + 1)^2",
        "(a + b + c + d + e + 1)^9 + a",
    ],
    ids=["many names", "high degree", "long numbers", "many terms"],
)
def test_what_is_too_large_to_search_is_still_right(text):
    assert gs.Scalar(short(text)) == gs.Scalar(text)
