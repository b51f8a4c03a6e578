"""Expression trees as text and LaTeX."""

import random
from fractions import Fraction

import pytest

from gaussym.expressions.grammar import parse_expression
from gaussym.expressions.tree import Number, Power, Product, Sum, Symbol
from gaussym.printing.latex import Latex
from gaussym.printing.notation import Notation

VALUES = {"a": Fraction(3, 7), "b": Fraction(-11, 5), "c": Fraction(13, 2)}


@pytest.mark.parametrize(
    ("source", "text", "latex"),
    [
        ("(b + a)", "b + a", "b + a"),
        ("a + (-b + c)", "a - b + c", "a - b + c"),
        ("a - (b + c)", "a - (b + c)", r"a - \left(b + c\right)"),
        ("a/b*c/2", "a*c/(b*2)", r"\frac{a\,c}{b \cdot 2}"),
        ("a*(-2)*b^-2", "-a*2/b^2", r"-\frac{a \cdot 2}{b^{2}}"),
        ("1/(1 + a/b)", "1/(1 + a/b)", r"\frac{1}{1 + \frac{a}{b}}"),
        ("a/(b/c)", "a/(b/c)", r"\frac{a}{\frac{b}{c}}"),
        ("(-a)^2", "(-a)^2", r"\left(-a\right)^{2}"),
        ("(a^b)^c", "(a^b)^c", r"\left(a^{b}\right)^{c}"),
        ("a^(t - 1)", "a^(t - 1)", "a^{t - 1}"),
        ("(a + b)^0.5", "sqrt(a + b)", r"\sqrt{a + b}"),
        ("(a + b)^(1/2)", "sqrt(a + b)", r"\sqrt{a + b}"),
        ("c*a^-0.5", "c/sqrt(a)", r"\frac{c}{\sqrt{a}}"),
        ("x[i, j + 1]^2", "x[i,j + 1]^2", "x_{i,j + 1}^{2}"),
        ("cov(a, b)", "cov(a, b)", r"\operatorname{cov}\left(a, b\right)"),
        ("abs(a)*pi()", "abs(a)*pi()", r"\left|a\right|\,\pi"),
        ("0", "0", "0"),
    ],
)
def test_a_tree_is_written_with_the_fewest_brackets(source, text, latex):
    node = parse_expression(source)
    assert Notation().tree(node) == text
    assert Latex([]).tree(node) == latex


def random_tree(rng, depth):
    kind = rng.randrange(5 if depth else 2)
    if kind == 0:
        return Symbol(rng.choice("abc"))
    if kind == 1:
        return Number(Fraction(rng.randint(-3, 3), rng.randint(1, 2)))
    if kind == 2:
        return Power(random_tree(rng, depth - 1), Number(Fraction(rng.randint(-2, 2))))
    parts = tuple(random_tree(rng, depth - 1) for _ in range(rng.randrange(4)))
    return Sum(parts) if kind == 3 else Product(parts)


def value(node):
    match node:
        case Number(number):
            return number
        case Symbol(name):
            return VALUES[name]
        case Sum(terms):
            return sum(map(value, terms), Fraction(0))
        case Power(base, exponent):
            return value(base) ** value(exponent)
    result = Fraction(1)
    for factor in node.factors:
        result *= value(factor)
    return result


def test_the_text_of_any_tree_reads_back_as_the_same_value():
    rng, checked = random.Random(1), 0
    for _ in range(1500):
        node = random_tree(rng, 4)
        try:
            expected = value(node)
        except ZeroDivisionError:
            continue
        assert value(parse_expression(Notation().tree(node))) == expected
        checked += 1
    assert checked > 1000
