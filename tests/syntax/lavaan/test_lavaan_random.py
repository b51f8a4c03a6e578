"""Random texts, functions and options against lavaan itself.

The suite uses stored answers. With R, lavaan and jsonlite, for new ones:
python tests/syntax/lavaan/test_lavaan_random.py COUNT [--groups] [--rscript PATH] [--store]
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from random import Random

import pytest
from numpy.testing import assert_allclose

import gaussym as gs
from gaussym.syntax.lavaan import parameter_table

DATA = Path(__file__).parents[2] / "data"
STORED, STORED_GROUPS = DATA / "lavaan_random.json", DATA / "lavaan_random_groups.json"

SWITCHES = """
    std.lv orthogonal orthogonal.x orthogonal.y meanstructure int.ov.free int.lv.free auto.var
    marker.int.zero auto.fix.first auto.fix.single auto.cov.lv.x auto.cov.x auto.cov.y std.ov
    effect.coding auto.efa
"""
ARGUMENTS = {
    **dict.fromkeys(SWITCHES.split(), ("TRUE", "T", "FALSE")),
    "effect.coding": ("TRUE", "'loadings'", "'intercepts'", "'mg.lv.variances'"),
    "missing": ("'ml'", "'FIML'", "'listwise'", "'ml.x'", "'two.stage'", "'pairwise'"),
    "mimic": ("'Mplus'", "'EQS'"),
    "estimator": ("'MLR'", "'GLS'", "'MLM'", "'ULS'"),
    "se": ("'robust.sem'", "'none'"),
    "group.equal": ("'loadings'", "c('loadings', 'intercepts')"),
    "parameterization": ("'theta'",),
    "model.type": ("'sem'", "'growth'"),
}
MODIFIERS = ("NA*", "1*", "0*", "0.5*", "a*", "b*", "0.3*c*", "NA*e*", "start(2)*", "fixed(2)*")
MODIFIERS += ("pi*", '"a b"*', '"ab"*', '"a#b"*', 'equal("f=~x2")*', 'equal("f =~ x2")*', "1/4*")
DEFINITIONS = ("pnorm(k)", "plogis(k, 1, scale = 2)", "log10(k^2) + log(k^2, base = 3)")
DEFINITIONS += ("ifelse(k > 0.505, k^2, -k)", "mean(c(k, 1, 3)) + sum(k, 2)", "max(k, 0.5, k^2)")
DEFINITIONS += ("2*pnorm(abs(k), sd = 2, lower.tail = FALSE)", "dnorm(k, 1, 2)*sd(c(k, 2, 4))")
EQUAL = """
    loadings intercepts means regressions residuals residual.covariances lv.variances lv.covariances
"""
VECTORS = ("c(a, b, c)*", "c(u, u, w)*", "c(1, NA, 2)*", "c(NA, 0.5, NA)*", 'c("", "q", "q")*')
VECTORS += ("c(NA, NA, NA)*c(r, s, r)*", "start(c(2, 3, 4))*", "c(0, t, t)*", "c(1/2, 2, 0)*")
VECTORS += ('label(c("v", "a", "v"))*', 'equal(c("f=~x2.g2", "", "f=~x2"))*', "rep(2, 3)*")


def statements(rng, modifiers=MODIFIERS):
    """The lines of a model."""

    def terms(names):
        parts = [rng.choice(modifiers) * (rng.random() < 0.25) + name for name in names]
        return rng.choice((" + ", "+", " +\n  ", "\n  + ")).join(parts)

    def some(names, most):
        return rng.sample(names, rng.randint(1, min(most, len(names))))

    factors = ["f", "g", "h"][: rng.choice((0, 1, 2, 2, 3))]
    items = [f"x{i}" for i in range(1, 10)]
    lines, used = [], []
    for k, factor in enumerate(factors):
        own = items[3 * k : 3 * k + rng.choice((1, 2, 3, 3))] + ["x1"] * (rng.random() < 0.1 * k)
        lines.append(f"{factor} =~ {terms(own)}")
        used += own
    if factors[1:] and rng.random() < 0.2:
        lines.append(f"top =~ {terms(factors)}")
    if rng.random() < 0.1:
        lines.append("p =~ 0; y3 ~ p")
    causes = ["z1", "z2", *factors, "y1", "y2"]
    for _ in range(rng.randint(not factors, 3)):
        cut = rng.randint(2, len(causes) - 1)
        left = rng.choice((" + ", " +\n")).join(some(causes[cut:], 2))
        lines.append(f"{left} ~ {terms(some(causes[:cut], 2))}")
    names = [*used, *factors, "y1", "z1"]
    for _ in range(rng.choice((0, 0, 1, 2))):
        x = rng.choice(names)
        lines.append(rng.choice((f"{x} ~~ {terms([x])}", f"{x} ~ {terms('1')}")))
    if rng.random() < 0.3:
        lines.append(f"{rng.choice(names)} ~~ {rng.choice(('', 'a*', '0*'))}{rng.choice(names)}")
    if factors and rng.random() < 0.2:
        lines.append(f"f =~ {terms(['x1'])}")
    if rng.random() < 0.3:
        lines.append(f"y3 ~ k*z3 + m*z2\nd := {rng.choice(DEFINITIONS)}")
    return lines


def script(rng):
    """An R script that fits one model."""
    return call(rng, statements(rng), "data = d")


def groups_script(rng):
    """One that fits two or three groups, by a column or by lists, and perhaps in blocks."""
    count = rng.choice((2, 2, 3))
    names = [name for name in ARGUMENTS if name != "group.equal"]
    if rng.random() < 0.25:
        names.remove("effect.coding")  # lavaan pairs the blocks' indicators by their places
        lines = [x for g in range(count) for x in (f"group: {g + 1}", *statements(rng))]
    else:
        shortened = [re.sub(r", [^,()]*\)", ")", x).replace("p(2", "p(2, 2") for x in VECTORS]
        lines = statements(rng, MODIFIERS + (VECTORS if count == 3 else tuple(shortened)))
    if rng.random() < 0.15:
        lines.append(f"gap := .p{rng.randint(1, 4)}. - 2*.p{rng.randint(5, 12)}.")
    data = f"data = d, group = 'g{count}'"
    if rng.random() < 0.25:
        data = f"sample.cov = list({', '.join('S' * count)}), sample.nobs = 61:{60 + count}"
    if rng.random() < 0.8:
        kinds = rng.sample(EQUAL.split(), rng.randint(0, 3)) + EQUAL.split()[: rng.randint(0, 2)]
        data += f", group.equal = c({str(kinds or ['all'])[1:-1]})"
    if rng.random() < 0.4:
        rows = ("f =~ x1", "f=~x2", "x1 ~ 1", "x2~1", "x4 ~~ x4", "f ~ 1", "f~~g", "y2 ~ z1")
        data += f", group.partial = c({str(rng.sample(rows, 3))[1:-1]})"
    return call(rng, lines, data, names)


def call(rng, lines, data, names=tuple(ARGUMENTS)):
    chosen = rng.sample(names, rng.choice((0, 1, 2, 3, 5)))
    arguments = "".join(f", {name} = {rng.choice(ARGUMENTS[name])}" for name in chosen)
    if "d :=" in lines[-1] and rng.random() < 0.3:
        arguments += ", constraints = 'm == 2*k'"
    function = rng.choice(("sem", "cfa", "growth", "lavaan"))
    return "model <- '{}'\n{}(model, {}{})".format("\n".join(lines), function, data, arguments)


def check(answer):
    """gaussym's rows, parameter count, moments and definitions are lavaan's."""
    if "groups" in answer:
        table = parameter_table(answer["script"], groups=len(answer["groups"]))
        model = gs.Groups.from_lavaan(answer["script"], groups=len(answer["groups"]))
        assert [list(model).index(row.group) + 1 for row in table] == answer["group"]
        members = zip(model.values(), answer["groups"], strict=True)
    else:
        table, model = parameter_table(answer["script"]), gs.Model.from_lavaan(answer["script"])
        members = [(model, answer)]
    assert [f"{row.lhs} {row.op} {row.rhs}".strip() for row in table] == answer["rows"]
    assert [row.free for row in table] == answer["free"]
    assert len(model.parameters) == answer["count"]
    values = dict(zip((row.value for row in table), answer["values"], strict=True))
    for member, expected in members:
        assert list(member.observed) == expected["observed"]
        own = {name: values[name] for name in member.parameters}
        observed, close = member.marginal(member.observed), {"rtol": 1e-7, "atol": 1e-7}
        assert_allclose(observed.covariance().to_numpy(own), expected["covariance"], **close)
        assert_allclose(observed.mean().to_numpy(own)[:, 0] - expected["mean"], 0, **close)
    defined = {
        name: x.to_float({p: values[p] for p in x.parameters})
        for name, x in model.defined_scalars.items()
    }
    assert defined == pytest.approx(answer["defined"] or {})


@pytest.mark.parametrize("answer", json.loads(STORED.read_text(encoding="utf-8")))
def test_the_model_is_the_one_that_lavaan_fits(answer):
    check(answer)


@pytest.mark.parametrize("answer", json.loads(STORED_GROUPS.read_text(encoding="utf-8")))
def test_the_groups_are_those_that_lavaan_fits(answer):
    check(answer)


def ask_lavaan(scripts, rscript):
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "scripts.json"), Path(folder, "answers.json")
        asked.write_text(json.dumps(scripts), encoding="utf-8")
        subprocess.run([rscript, DATA / "ask_lavaan.R", asked, answered], check=True)
        return json.loads(answered.read_text(encoding="utf-8"))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--groups", action="store_true", help="models of several groups")
    parser.add_argument("--store", action="store_true", help="replace the stored answers")
    options = parser.parse_args()
    rng = Random(options.seed)
    make, stored = (groups_script, STORED_GROUPS) if options.groups else (script, STORED)
    answers = ask_lavaan([make(rng) for _ in range(options.count)], options.rscript)
    answers, faults = [answer for answer in answers if "error" not in answer], 0
    for answer in answers:
        try:
            check(answer)
        except (AssertionError, gs.GaussymError) as error:
            faults += 1
            print(f"{answer['script']}\n{error!r:.300}\n")
    print(f"lavaan accepted {len(answers)} of {options.count}; {faults} differ")
    if options.store:
        lines = ",\n".join(json.dumps(answer, separators=",:") for answer in answers)
        stored.write_text(f"[\n{lines}\n]\n", encoding="utf-8")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
