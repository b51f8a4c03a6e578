"""The command shows steps where it is asked to, and where a result is too large."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

HOLZINGER = str(Path(__file__).parents[1] / "data" / "lavaan" / "cfa_holzinger.lav")
SCORES = ["derive", HOLZINGER, "--given", "x1,x2,x3,x4,x5,x6,x7,x8,x9", "--show", "mean"]
COMPLETE_DAG = "\n".join(
    f"x{i} = " + "".join(f"b{i}_{j}*x{j} + " for j in range(i)) + f"N(0, v{i})" for i in range(40)
)


def run(*arguments, text=None):
    return CliRunner().invoke(cli, arguments, input=text)


def test_steps_on_request():
    result = run("derive", "ar1", "-n", "2", "--given", "x0", "--show", "mean,L", "--form", "steps")
    assert "belongs to a model's equations" in result.stderr
    result = run("derive", "ar1", "-n", "2", "--given", "x0", "--show", "mean", "--form", "steps")
    assert result.stdout == "mean\nt1 = a*x0\nmean[x1] = t1\nmean[x2] = a*t1\n"
    assert not result.stderr


def test_steps_as_json_and_latex():
    arguments = ["derive", "ar1", "-n", "1", "--show", "V", "--form", "steps", "-f"]
    assert json.loads(run(*arguments, "json").stdout)["V"]["definitions"] == [["t1", "a*v2"]]
    assert r"t_{1} & = a\,v^2" in run(*arguments, "latex", "--squares").stdout


def test_a_result_too_large_to_read_is_shown_in_steps():
    result = run(*SCORES)
    assert "too large to read, so it is shown in steps" in result.stderr
    assert "mean[visual] = " in result.stdout
    assert len(result.stdout) < 2_500


@pytest.mark.parametrize("options", [["--form", "expanded"], ["--full"], ["-f", "json"]])
def test_a_form_that_was_asked_for_is_kept(options):
    result = run(*SCORES, *options)
    assert (result.exit_code, result.stderr) == (0, "")
    assert "t1 =" not in result.stdout


def test_a_result_too_large_to_expand_is_shown_in_steps():
    result = run("derive", "-", "--show", "V", text=COMPLETE_DAG)
    assert "too large to expand, so it is shown in steps" in result.stderr
    assert "--form steps --full shows them all" in " ".join(result.stdout.split())


def test_a_delta_variance_too_large_to_expand_is_shown_in_steps():
    result = run("information", HOLZINGER, "-e", "lambda_x2")
    assert result.exit_code == 0
    assert "Var(lambda_x2) is too large to expand" in result.stderr
    assert "\nvariance = " in result.stdout


def test_formulas_for_every_size_have_no_steps():
    assert "give a size" in run("derive", "ar1", "--form", "steps").stderr


def test_the_library_names_the_steps():
    with gs.budget(0.02), pytest.raises(gs.TooLargeError, match=r"g\.steps"):
        gs.Model.parse(COMPLETE_DAG).covariance()
