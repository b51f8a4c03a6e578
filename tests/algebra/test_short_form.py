"""The search for the short form: what it finds, and what always holds of it."""

from statistics import mean

import pytest

import gaussym as gs
import textbook_forms
from gaussym.algebra.short.size import size
from gaussym.expressions.grammar import parse_expression
from gaussym.printing.notation import Notation


def short(text, backend=None):
    return Notation().tree(gs.Scalar(text, backend).short())


@pytest.mark.parametrize("part", ["REFERENCE", "TUNED_ON"])
def test_as_short_as_the_textbooks(part):
    ratios = []
    for text in getattr(textbook_forms, part):
        found = short(text)
        assert gs.Scalar(found) == gs.Scalar(text)
        ratios.append(size(parse_expression(found)) / size(parse_expression(text)))
    assert mean(ratios) <= 1.1
    assert max(ratios) <= 2
