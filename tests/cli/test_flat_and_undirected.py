"""The commands, on a model with a flat prior and on a saved undirected one."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

WALK = (Path(__file__).parents[1] / "data" / "saved" / "undirected-2.json").read_text("utf-8")
MEAN = "mu = N(0, {}); y[j] = mu + N(0, s) for j in 1..3; latent mu"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"flat.eq": MEAN.format("inf"), "vague.eq": MEAN.format("t"), "walk.json": WALK}
    for name, text in files.items():
        (tmp_path / name).write_text(text)


def run(line):
    return CliRunner().invoke(cli, line.split())


@pytest.mark.parametrize(
    ("line", "variance"),
    [
        ("flat.eq --given y1,y2 --keep mu", "s/2"),
        ("vague.eq --set t=inf --given y1,y2 --keep mu", "s/2"),
        ("walk.json --given a --keep c", "2/k"),
        ("walk.json --set k=4 --given a --keep c", "1/2"),
    ],
)
def test_a_proper_posterior(line, variance):
    document = json.loads(run(f"derive {line} --show V --format json").stdout)["V"]
    assert gs.Matrix.from_json(json.dumps(document)) == [variance]


@pytest.mark.parametrize("model", ["flat.eq", "walk.json"])
def test_an_improper_model_shows_what_exists(model):
    result = run(f"derive {model}")
    assert (result.exit_code, result.stdout[:13]) == (0, "K (precision)")
    assert "improper" in result.stderr
    assert run(f"derive {model} --show V").exit_code == 1
    assert run(f"derive {model} --show model --format latex").exit_code == 0
    assert "no tetrads" in run(f"implications {model}").stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("implications walk.json", "a ⊥ c | b"),
        ("implications walk.json --independent a c", "a and c are dependent"),
        ("identify walk.json --format json", '"identified": ["k", "m"]'),
        ("information walk.json", "1/k^2"),
        ("information flat.eq --at s=2 --observations 4", "s  1"),
        ("diagram walk.json", "a -- b"),
        ("diagram flat.eq", " inf "),
    ],
)
def test_questions(line, words):
    result = run(line)
    assert result.exit_code == 0
    assert words in result.stdout


@pytest.mark.parametrize(
    "line",
    [
        "explain walk.json a b",
        "standardize walk.json",
        "derive walk.json --do a=1",
        "derive walk.json --show L",
    ],
)
def test_causal_questions_are_refused(line):
    result = run(line)
    assert result.exit_code == 1
    assert "undirected model has no causes" in result.stderr
