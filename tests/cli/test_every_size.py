"""`gaussym derive` without sizes."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from gaussym.cli import cli


@pytest.fixture(autouse=True)
def _beside_the_examples(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "examples")


def derive(line, stdin=None, status=0):
    result = CliRunner().invoke(cli, ["derive", *shlex.split(line)], stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("naive-bayes", "K(x[0], x[0]) = 1 + a^2*n"),
        ("naive-bayes", "as a matrix: I + a^2*J"),
        ("naive-bayes --a a[i] --given x[i]", "Var(x[0] | x[1..n]) = 1/(1 + Σᵢ(a[i]^2))"),
        ("naive-bayes --given x0=2 --show mean", "E(x[i] | x[0] = 2) = 2*a"),
        ("naive-bayes --a a[i] -n 2 --show V", "a1*a2"),
        ("naive-bayes --show V --format latex", r"\delta_{i,j} + a^{2}"),
        ("cluster_trial.eq --keep observed --show determinant --set s=1", "(1 + n*t)^(2*k)"),
        ("cluster_trial.eq -n 2 --given y --show V", "s*t*δᵢₗ/(s + 2*t)"),
        ("cluster_trial.eq --size k=5 --set t=0 --keep mean(y) --show V", "= s/(10*n)"),
        ("cluster_trial.eq --show information --known s,t", "k*n/(s + n*t)"),
        ("cluster_trial.eq --show model", "latent u"),
        ("naive-bayes --given x[1] --keep x[0] --show V", "Var(x[0] | x[1]) = 1/(1 + a^2)"),
    ],
)
def test_formulas_for_every_size(line, expected):
    assert expected in derive(line)


def test_the_delta_method_for_every_size():
    text = "y[i] = N(a + b, s) for i in 1..n; level := a + b"
    output = CliRunner().invoke(cli, ["information", "-", "-e", "a"], text).stdout
    assert "I(s, s) = n/(2*s^2)" in output
    assert "avar(level) = s/n" in output
    assert "avar(a): not identified" in output
    assert "-n 3" in CliRunner().invoke(cli, ["information", "-", "--at", "s=1"], text).stderr


def test_the_text_decides_the_kind():
    def kind(text):
        return json.loads(derive("- --format json", text))["format"]

    assert kind("y[t] = N(0, v) for t in 1..n") == "gaussym.multilevel_formulas"
    assert kind("y[0] = 0; y[t] = y[t-1] + N(0, v) for t in 1..n") == "gaussym.formulas"
    assert kind("y[t] = N(b*t, v) for t in 1..n") == "gaussym.formulas"


@pytest.mark.parametrize(
    ("wrong", "words", "mended"),
    [
        ("stepped_wedge.eq", "--size n=3", "stepped_wedge.eq --size n=3 --show V"),
        ("naive-bayes --a a1,a2", "--a 'a[i]'", "naive-bayes --a 'a[i]' --show V"),
        ("naive-bayes --show L", "-n 3", "naive-bayes --show L -n 3"),
        ("cluster_trial.eq --show L", "--size k=3,n=3", "cluster_trial.eq --show L --size k=3,n=3"),
        ("naive-bayes -n 2 --show determinant", "left out", "naive-bayes --show determinant"),
    ],
)
def test_remedies(wrong, words, mended):
    assert words in derive(wrong, status=1)
    assert derive(mended)
