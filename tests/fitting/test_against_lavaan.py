"""Estimates, standard errors and measures of fit equal lavaan's; see make_lavaan_estimates.R."""

import json
from pathlib import Path

import numpy as np
import pytest

import gaussym as gs

DATA = Path(__file__).parents[1] / "data"
STORED = json.loads((DATA / "lavaan_estimates.json").read_text())
CASES = STORED["cases"]
MEASURES = {"logl": "log_likelihood", "chisq": "chi_square", "df": "degrees_of_freedom"}
MEASURES |= {"pvalue": "p_value"} | {name: name for name in ["cfi", "rmsea", "srmr", "aic", "bic"]}


def read(case, **more):
    """The model, and the formula of each row of lavaan's table."""
    options = {name.replace(".", "_"): x for name, x in dict(case["options"]).items()} | more
    options["function"] = case["function"]
    if is_grouped := len(STORED["moments"][case["sample"]]) > 1:
        options["groups"] = 2
    model = (gs.Groups if is_grouped else gs.Model).from_lavaan(case["text"], **options)
    return model, [row.value for row in gs.parameter_table(case["text"], **options)]


def fit_moments(model, case, units=1.0, offset=0.0):
    arguments = {"covariance": [], "mean": [], "n": []}
    for own in STORED["moments"][case["sample"]]:
        names = list(own["mean"])
        unit = np.resize(units, len(names))
        covariance = np.array(own["covariance"]) * np.outer(unit, unit)
        mean = np.array(list(own["mean"].values())) * unit + offset
        arguments["covariance"].append(dict(zip(names, covariance, strict=True)))
        arguments["mean"].append(dict(zip(names, mean, strict=True)))
        arguments["n"].append(own["n"])
    is_grouped = isinstance(model, gs.Groups)
    return model.fit(**{name: x if is_grouped else x[0] for name, x in arguments.items()})


def check(fit, rows, expected):
    defined = [name for name in fit.estimates if name not in fit.parameters]
    table = zip([*rows, *defined], expected["estimates"], expected["errors"], strict=True)
    found = {name: (value, error) for name, value, error in table if name in fit.estimates}
    assert found.keys() == fit.estimates.keys()
    for name, (value, error) in found.items():
        assert fit.estimates[name] == pytest.approx(value, rel=1e-6, abs=1e-3 * error), name
        if error:  # lavaan's complex step finds no slope in abs(a)
            assert fit.standard_errors[name] == pytest.approx(error, rel=1e-3), name
    for theirs, ours in MEASURES.items():
        value = np.nan if expected[theirs] is None else expected[theirs]
        assert getattr(fit, ours) == pytest.approx(value, abs=1e-4, nan_ok=True), ours


@pytest.mark.parametrize("name", CASES)
def test_complete_data(name):
    model, rows = read(CASES[name])
    check(fit_moments(model, CASES[name]), rows, CASES[name]["complete"])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "missing" in case])
def test_missing_values(name):
    model, rows = read(CASES[name], missing="ml", meanstructure=True)
    data = STORED["rows"][CASES[name]["sample"]]
    fit = model.fit(data if isinstance(model, gs.Groups) else data[0])
    check(fit, rows, CASES[name]["missing"])


@pytest.mark.parametrize("name", STORED["references"])
def test_reference_models(name):
    text, case = (DATA / "lavaan" / f"{name}.lav").read_text(), STORED["references"][name]
    model = gs.Model.from_lavaan(text, function="sem")
    if name == "state_space_ar1":  # lavaan gives one of many maxima
        with pytest.raises(gs.ModelError, match="not identified: other values of b and v2"):
            model.fit(**case["moments"])
        return
    fit = model.fit(**case["moments"])
    check(fit, [row.value for row in gs.parameter_table(text, function="sem")], case["complete"])


def test_missing_values_free_the_means_of_a_model_that_has_none():
    case = CASES["democracy"]
    (data,) = STORED["rows"]["democracy"]
    fit = read(case)[0].fit(data)
    check(fit, read(case, missing="ml")[1], case["missing"])
    assert fit.missing == sum(column.count(None) for column in data.values())


@pytest.mark.parametrize("units", [1e-6, 1e9, [1e-6, 1e9, 1, 1e4], [1, -1e5, -1e-3]])
@pytest.mark.parametrize(
    "name", ["three_factors", "unit_variances", "second_order", "feedback", "democracy"]
)
def test_units_and_offsets_change_no_test(name, units):
    case = CASES[name]
    model, _ = read(case, meanstructure=True)
    plain = fit_moments(model, case)
    fit = fit_moments(model, case, units, offset=1e8 * np.abs(units).min())
    assert fit.chi_square == pytest.approx(case["complete"]["chisq"], abs=1e-4)
    for x in (x for x in fit.parameters if not x.startswith("m_")):
        z, expected = (abs(f.estimates[x]) / f.standard_errors[x] for f in (fit, plain))
        assert z == pytest.approx(expected, rel=1e-4), x


@pytest.mark.parametrize("units", [1e-6, 1e9])
@pytest.mark.parametrize("name", ["growth", "equal_intercepts", "twins"])
def test_a_common_unit_and_offset_change_no_test(name, units):
    fit = fit_moments(read(CASES[name])[0], CASES[name], units, offset=1e8 * units)
    assert fit.chi_square == pytest.approx(CASES[name]["complete"]["chisq"], abs=1e-4)
