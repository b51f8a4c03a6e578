"""The questions that the command asks of a time series."""

import json

import pytest
import sympy
from click.testing import CliRunner

from gaussym.cli import cli

AR1 = ["ar1", "--variance", "v"]


def run(*arguments, text=None):
    return CliRunner().invoke(cli, ["derive", *arguments], input=text)


def formulas(*arguments):
    document = json.loads(run(*arguments, "--format", "json").stdout)
    groups = (
        group for key, group in document.items() if isinstance(group, list) and key != "notes"
    )
    return [sympy.sympify(x["formula"]) for group in groups for x in group]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--show spectrum", "v/(2*pi*(1 - 2*a*cos(omega) + a^2))"),
        ("--show spectral_density", "v/(2*pi*(1 - 2*a*cos(omega) + a^2))"),
        ("--show long-run-variance", "v/(1 - a)^2"),
        ("--show impulse-response --lag j", "a^j"),
        ("--show forecast-variance --lag 2", "v*(1 + a^2)"),
        ("--show acf --lag 2", "a^2"),
        ("--show pacf --lag 2", "0"),
        ("--show autocovariance --lag 1 --set a=1 --keep x[t]-x[t-1]", "0"),
        ("--show variance-of-mean --stationary --set a=0", "v/n"),
        ("--show V --keep sum(x) --set a=0", "v*(n + 1)"),
    ],
)
def test_each_question(options, expected):
    (formula,) = formulas(*AR1, *options.split())
    assert sympy.cancel(formula - sympy.sympify(expected)) == 0


def test_the_observed_series_are_shown_in_text_and_latex():
    assert run("arma", "--show", "spectrum").stdout.count("Spectrum(") == 1
    assert r"\cos{\left(\omega \right)}" in run("arma", "--show", "spectrum", "-f", "latex").stdout


def test_what_has_no_formula_gets_a_note():
    result = run("dlm", "--show", "spectrum,impulse-response", "--set", "a=1")
    assert "Response(y[t + h], x[t]) = b" in result.stdout
    assert "Note: the process is not stationary" in result.stdout


@pytest.mark.parametrize(
    ("faulty", "words", "mended", "expected"),
    [
        (
            "dlm --show forecast-variance --keep x --lag 1",
            "--given x,y",
            "dlm --show forecast-variance --keep x --lag 1 --given x,y",
            "v2",
        ),
        ("arma --ma 0,1 --show pacf", "--lag 3", "arma --ma 0,1 --show pacf --lag 3", "0"),
        ("ar1 -n 3 --show acf --lag 1", "leave out -n", "ar1 --show acf --lag 1", "a"),
        ("ar1 --show acf,K --lag 1", "of its own", "ar1 --show acf --lag 1", "a"),
        ("ar1 --lag 1", "show one of them", "ar1 --show acf --lag 1", "a"),
    ],
)
def test_remedies(faulty, words, mended, expected):
    assert words in " ".join(run(*faulty.split()).stderr.split())
    assert formulas(*mended.split()) == [sympy.sympify(expected)]


def test_a_kept_combination_has_a_variance_and_a_mean():
    walk = ["arma", "--ar", "1", "--ma", "0", "--variance", "v", "--keep", "x[t] - x[t-1]"]
    assert formulas(*walk) == [sympy.Symbol("v")]
    assert formulas(*walk, "--show", "mean,V") == [0, sympy.Symbol("v")]
