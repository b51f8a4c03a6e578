"""The options that choose how formulas look."""

import pytest
from click.testing import CliRunner

from gaussym.cli import cli

MODEL = "x = N(0, 1); y = (p + q)^2*x + N(0, 1)"


def invoke(line):
    return CliRunner().invoke(cli, line.split(), input=MODEL, env={"COLUMNS": "80"})


def run(line):
    result = invoke(line)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    "line",
    [
        "derive -",
        "derive - --show model",
        "explain - x y",
        "standardize -",
        "information -",
        "diagram -",
    ],
)
def test_every_command_that_prints_formulas_has_both_forms(line):
    assert "(p + q)^2" in run(line)
    assert run(line) == run(f"{line} --form short")
    assert "(p + q)" not in run(f"{line} --form expanded")


def test_json_is_in_lowest_terms_in_any_form():
    assert run("derive - -f json") == run("derive - -f json --form expanded")


def test_the_first_example_fits_a_small_screen():
    lines = run("derive dlm -n 3").splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    defined = [line[6:].split(" = ")[0] for line in lines if " = " in line]
    assert len(defined) == len(set(defined)) > 1  # K and V share no name


def test_the_layout_can_be_plain():
    assert "1/v2 times" in run("derive ar1 -n 2")
    assert "times" not in run("derive ar1 -n 2 --plain")
    assert " . " not in run("derive ar1 -n 2 --plain") + run("derive ar1 -n 2 --no-dots")
    assert r"K = \frac{1}{v_{2}}\,\left[" in run("derive ar1 -n 2 -f latex --compact")


def test_symbols_may_hold_commas_and_go_with_squares():
    latex = run(r"derive dlm -n 1 -f latex --squares --symbol b=\beta_{y,x} --symbol w2=\tau")
    assert r"\beta_{y,x}" in latex
    assert "v^2" in latex
    assert "w^2" not in latex
    assert "v^2" in run("derive ar1 -f latex --squares")


def test_a_symbol_for_an_unknown_name_gets_a_note():
    result = invoke("derive ar1 -n 1 -f latex --squares --symbol v3=u")
    assert result.exit_code == 0
    assert result.stderr == "Note: --symbol has an unknown name 'v3'; did you mean 'v2'?\n"


@pytest.mark.parametrize(
    ("bad", "words", "mended"),
    [
        ("--squares", "add --format latex", "--squares --format latex"),
        ("-f latex --symbol v2", "'v2=v^2'", "-f latex --symbol v2=v^2"),
        ("-f latex --symbol v2=v^{2", "pair each", "-f latex --symbol v2=v^{2}"),
        (
            "-f latex --squares --compact --form expanded",
            "leave out",
            "-f latex --squares --compact",
        ),
    ],
)
def test_each_remedy_works(bad, words, mended):
    refused = invoke(f"derive ar1 -n 1 {bad}")
    assert refused.exit_code
    assert words in refused.stderr
    assert "v^" in run(f"derive ar1 -n 1 {mended}")
