"""What steps print is a derivation that a reader can follow, and that gives the result."""

import json
import re
import shutil
from pathlib import Path

import pytest

import gaussym as gs
from typesetting import assert_compiles

HOLZINGER = gs.Model.from_lavaan(
    (Path(__file__).parents[1] / "data" / "lavaan" / "cfa_holzinger.lav").read_text()
)
CHAIN = gs.dlm(4)
DATA = ["y1", "y2", "y3", "y4"]
CALLS = gs.Model.parse("x = N(0, exp(-k)); y = t1^s1*x - sqrt(2)*x/3 + N(0, 1 - r^2)")
ALL = [
    CHAIN.given(DATA).steps.mean(),
    CHAIN.given(DATA).steps.covariance(),
    CHAIN.marginal(DATA[:2]).steps.score(),
    CALLS.steps.precision(),
    CALLS.steps.log_density(),
    gs.Model.parse("x = a*y + N(m, u); y = b*x + N(-1, v)").steps.mean(),
]


def followed(lines):
    """The right side of each line, with the definitions before it put in."""
    known = {}
    for left, right in lines:
        value = gs.Scalar(right)
        known[left] = value.subs({x: known[x] for x in value.parameters if x in known})
    return known


@pytest.mark.parametrize("steps", ALL)
def test_following_the_text_gives_the_result(steps, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    text = steps.text(full=True)
    assert max(map(len, text.splitlines())) <= 60
    lines = re.findall(r"(?m)^(\S+) = (.*)", text.replace("\n    ", " "))
    found, exact = followed(lines), steps.expand()
    results = {left: x for left, x in found.items() if left.startswith(steps.label)}
    assert results
    for left, x in results.items():
        assert x == exact.scalar(*re.findall(r"[\[,](\w+)", left) or [0])


@pytest.mark.parametrize("steps", ALL)
def test_following_the_json_gives_the_result(steps):
    document = json.loads(steps.to_json())
    entries = [((i, j), text) for i, j, text in document["entries"]]
    found = followed([*document["definitions"], *entries])
    cells = {cell: found[cell] for cell, _ in entries}
    assert gs.Matrix.from_entries(document["shape"], cells) == steps.expand()


def test_only_what_is_shared_is_named():
    text = HOLZINGER.given(HOLZINGER.observed).steps.mean().text()
    names = re.findall(r"(?m)^(t\d+) =", text)
    assert len(text) < 2_500
    assert names
    assert all(len(re.findall(rf"\b{name}\b", text)) >= 3 for name in names)


def test_no_step_takes_a_name_of_the_model():
    defined = [name for name, _ in CALLS.steps.precision().to_dict()["definitions"]]
    assert defined
    assert all(name.startswith("u") for name in defined)


def test_a_long_recursion_is_broken_into_lines():
    model = gs.Model.parse("x[0] = 1; x[t] = a*x[t-1] + c[t] for t in 1..2000")
    steps = model.marginal("x2000").steps.mean()
    assert max(line.count("(") for line in steps.text(full=True).splitlines()) <= 4
    assert len(steps.text().splitlines()) < 40
    assert steps.text().endswith("text(full=True) shows them all.")
    assert "abbreviated" in steps._repr_latex_()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_steps_are_typeset(tmp_path):
    odd = gs.Gaussian.from_moments([0, 0], [["u", "c"], ["c", "v"]], ["a_b%", r"\x{"])
    assert_compiles([steps.latex() for steps in [*ALL, odd.steps.precision()]], tmp_path)
    assert "v^2" in ALL[0].latex(symbols="squares")


def test_a_number_is_not_replaced_by_a_step_that_equals_it():
    model = gs.Model.parse("mu = N(0, inf); y[j] = mu + N(0, s) for j in 1..3")
    assert model.marginal("y").steps.log_density().text().endswith(")/2")


def test_steps_asked_for_in_the_expanded_form_are_expanded():
    steps = gs.ar1(1).marginal("x1").steps.precision()
    assert "[ 1/(" in steps.text(form="expanded")
    assert steps.latex(form="expanded") == steps.expand().latex(form="expanded")
