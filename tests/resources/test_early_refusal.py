"""Results that cannot fit are refused before their parts have filled the budget."""

import pytest

import gaussym as gs
from gaussym.resources.budget import GIGABYTE, derivation, one_of, remaining, reserve


def factors(count, indicators):
    lines = (f"f{k} =~ " + " + ".join(f"y{k}_{i}" for i in range(indicators)) for k in range(count))
    model = gs.Model.from_lavaan("\n".join(lines))
    return model.marginal(model.observed)


@derivation
def room_of_a_part(copies):
    with one_of(copies):
        inside = remaining()
    return inside / remaining()


def test_a_part_gets_its_share_of_the_budget():
    with gs.budget(0.5):
        assert room_of_a_part(1) == pytest.approx(1, abs=0.02)
        assert room_of_a_part(16) == pytest.approx(0.5, abs=0.02)
        assert room_of_a_part(10**6) == pytest.approx(0.128 / 0.5, abs=0.02)


def test_a_part_gets_no_more_than_the_whole():
    with gs.budget(0.01), one_of(100), pytest.raises(gs.TooLargeError):
        reserve(0.02 * GIGABYTE)


def test_the_precision_of_many_factors_is_refused():
    with pytest.raises(gs.TooLargeError, match="memory budget"):
        factors(5, 8).precision()


def test_a_denominator_that_cannot_be_listed_is_refused():
    sums = (" + ".join(f"{x}{i}" for i in range(8)) for x in "abcdef")
    long = gs.Scalar("1 + " + "*".join(f"({x})" for x in sums))
    with gs.budget(0.1), pytest.raises(gs.TooLargeError, match="memory budget"):
        1 / long


def test_long_products_are_refused_although_their_result_would_fit():
    long = gs.Matrix([["(1 + a + b + c + d + e + f + g)^10"]])  # 19,448 terms
    with gs.budget(0.5), pytest.raises(gs.TooLargeError, match=r"250,000,000 products.*steps"):
        long @ long
