"""Every answer as text, LaTeX and JSON."""

import json
import pickle

import pytest

import gaussym as gs
from analysis_models import MEDIATION
from gaussym.printing.display import Displayed

FACTORS = "f =~ p + q\ng =~ r + s\ng ~ f\nt ~ s\ng ~~ 0*t"

ANSWERS = {
    "identify": (lambda m: m.identify(), r"\text{Globally identified: rank 11"),
    "effects": (lambda m: m.effects("f", "t"), r"\text{total effect of } f \text{ on } t"),
    "treks": (lambda m: m.treks("p", "r"), r"p \leftarrow f \to g \to r"),
    "trek": (lambda m: m.treks("p", "q")[0], r"p \leftarrow f \to q"),
    "tetrads": (lambda m: m.tetrads(), r"\operatorname{cov}(p, r) \operatorname{cov}(q, s)"),
    "tetrad": (lambda m: m.tetrads()[0], r"\operatorname{cov}("),
    "independencies": (lambda m: m.independencies(), r"p \perp t \mid s"),
    "independence": (lambda m: m.independencies()[0], r" \perp "),
    "standardized": (lambda m: m.standardized(), r"t \sim s"),
}


@pytest.mark.parametrize(("ask", "words"), ANSWERS.values(), ids=ANSWERS)
def test_every_answer_displays_itself(ask, words):
    answer = ask(gs.Model.from_lavaan(FACTORS))
    assert isinstance(answer, Displayed)
    assert words in answer.latex()
    assert words in answer._repr_latex_()
    assert json.loads(answer.to_json()) == answer.to_dict()
    assert pickle.loads(pickle.dumps(answer)).text() == answer.text()


def test_the_data_of_effects_and_treks():
    model = gs.Model.parse(MEDIATION)
    data = model.effects("x", "y").to_dict()
    assert (data["total"], data["direct"], data["through"]) == ("a*b + c", "c", {"m": "a*b"})
    treks = model.treks("x", "m").to_dict()["treks"]
    assert treks == [{"left": ["x"], "right": ["x", "m"], "product": "a*vx"}]


def test_confounding_bias():
    found = gs.Model.parse(MEDIATION).effects("m", "y")
    assert found.confounding_bias_scalar == "a*c*vx/(a^2*vx + vm)"
    assert found.regression_scalar == "b + a*c*vx/(a^2*vx + vm)"


def test_a_name_stays_text():
    model = gs.Model.from_matrices([[1, 0], ["-b", 1]], gs.identity(2), names=["5%s", r"\input"])
    assert repr(model.treks(*model.variables)[0]) == r"5%s → \input: b"
    assert r"\input" not in model.treks(*model.variables).latex()


def test_a_listing_too_long_to_write_is_refused():
    text = "x[0] = N(0, 1); x[1] = N(0, 1); x[t] = x[t-1] + x[t-2] + N(0, 1) for t in 2..90"
    treks = gs.Model.parse(text).treks("x90", "x90")
    assert treks.text().endswith("...")
    for write in (treks.latex, treks.to_json, lambda: treks.text(full=True)):
        with pytest.raises(gs.TooLargeError, match="too many to write out"):
            write()
