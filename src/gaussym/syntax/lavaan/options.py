"""The arguments of lavaan's functions, and the defaults that they amount to."""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, fields, replace
from typing import Any

from gaussym.arguments import as_list
from gaussym.errors import ModelError, listing, unknown


@dataclass(frozen=True)
class Options:
    """The options that shape the parameter table, at their values in `lavaan()`."""

    std_lv: bool = False
    orthogonal: bool = False
    orthogonal_x: bool = False
    orthogonal_y: bool = False
    meanstructure: bool = False
    int_ov_free: bool = False
    int_lv_free: bool = False
    marker_int_zero: bool = False
    auto_fix_first: bool = False
    auto_fix_single: bool = False
    auto_var: bool = False
    auto_cov_lv_x: bool = False
    auto_cov_x: bool = False
    auto_cov_y: bool = False
    composites: bool = True
    group_w_free: bool = False
    effect_coding: tuple[str, ...] = ()
    group_equal: tuple[str, ...] = ()
    group_partial: tuple[str, ...] = ()
    constraints: str = ""
    estimation: tuple[tuple[str, str], ...] = ()
    """The arguments that change only what a fit reports, with their values as R writes them."""


_SEM = Options(
    int_ov_free=True,
    auto_fix_first=True,
    auto_fix_single=True,
    auto_var=True,
    auto_cov_lv_x=True,
    auto_cov_y=True,
)
FUNCTIONS = {
    "sem": _SEM,
    "cfa": _SEM,
    "growth": replace(_SEM, meanstructure=True, int_ov_free=False, int_lv_free=True),
    "lavaan": Options(),
}

_CONTINUOUS = "all variables are continuous; delete it to treat them so"
REFUSED = {
    "ordered": _CONTINUOUS,
    "sample_th": _CONTINUOUS,
    "categorical": _CONTINUOUS,
    "correlation": "it fixes the total variances; delete it for the model of the covariances",
    "aux": "it adds variables; delete it for the model without them",
}
"""What the arguments that change a model beyond this library's scope are refused with."""

_SWITCHES = tuple(field.name for field in fields(Options) if field.type is bool)
ESTIMATION = """
    estimator missing mimic se test information likelihood sampling_weights std_ov bounds ridge
    baseline_type h1_information observed_information optim_bounds optim_var_transform
    sample_cov_rescale sample_cov_robust se_def se_delta_second_order standard_test cluster
"""
_IMPLYING = ("sample_mean", "model_type", "conditional_x")
_GROUPING = ("groups", "group", "group_label", "sample_nobs")
_SHAPING = tuple(field.name for field in fields(Options) if field.name != "estimation")
RELEVANT = (*_SHAPING, *ESTIMATION.split(), *_IMPLYING, *_GROUPING, *REFUSED)

# The arguments of lavaan 0.6 and 0.7 that concern only the data, the search or what is refused.
# fixed.x is among them because the predictors' moments are always parameters here.
_IGNORED = """
    model data sample_cov wls_v nacov ov_order fixed_x allow_empty_cell auto_delta auto_efa auto_th
    bad_marker_crit baseline bootstrap cat_wls_w ceq_simple cl composites_cov control debug do_fit
    estimator_args fit_by_level gls_v11_mplus gn_args h1 implied integration_ngh iseed level_label
    link loglik monte_carlo ncpus parallel parameterization parser representation
    rmsea_scaled_mplus rotation rstarts sample_icov samplestats scaled_test start store_vcov
    ug2_old_approach verbose warn
"""
_IGNORED_FAMILIES = re.compile(
    "(baseline|bootstrap|check|em|gamma|h1|information|omega|optim|ridge|rotation|sampling_weights"
    r"|zero)_\w+"
)
_NAMES = (*RELEVANT, *_IGNORED.split())

_EQUAL = (
    *("loadings", "intercepts", "means", "regressions", "residuals", "residual.covariances"),
    *("lv.variances", "lv.covariances", "composite.loadings", "composite.weights", "thresholds"),
)
_CODED = ("loadings", "intercepts")
_CODINGS = (*_CODED, "mg.lv.variances")
# lavaan takes these too. The first is for exploratory factors, and it acts on none of the others.
_IDLE_CODINGS = ("mg.lv.efa.variances", "mg.lv.means", "mg.lv.intercepts", "")
FULL_INFORMATION = ("ml", "fiml", "direct", "ml.x", "fiml.x", "direct.x")
_TWO_STAGE = re.compile(r"(robust\.)?two\.?(stage|step)(\.robust)?")
_COMPLETE_CASES = ("default", "listwise", "pairwise", "available.cases", "doubly.robust")
_ROBUST = ("robust.sem", "robust.sem.nt", "satorra.bentler", "mean.var.adjusted", "scaled.shifted")
_ESTIMATORS = """
    default none ml mlr mlf mlm mlmv mlmvs gls dls ntrls wls dwls wlsm wlsmv wlsmvs uls ulsm ulsmv
    ulsmvs reml rbm fabin fabin2 fabin3 mgm guttman js jsa james.stein bentler bentler1982
"""


def full_name(name: str, abbreviated: bool = False) -> str:
    """An argument's name in Python's spelling. R lets a unique beginning stand for it.

    >>> full_name("std.lv"), full_name("mod", abbreviated=True)
    ('std_lv', 'model')
    """
    spelled = name.lower().replace(".", "_")
    if spelled in _NAMES or _IGNORED_FAMILIES.fullmatch(spelled):
        return spelled
    longer = sorted((x for x in _NAMES if abbreviated and x.startswith(spelled)), key=len)
    if longer and all(x.startswith(longer[0]) for x in longer):
        return longer[0]
    known = [x.replace("_", ".") for x in _NAMES] if abbreviated else _NAMES
    raise ModelError(unknown("lavaan option", name, known))


def keywords(given: Mapping[str, object]) -> dict[str, object]:
    """The keyword arguments that may change the model. None is as if one were left out."""
    named = {full_name(name): value for name, value in given.items() if value is not None}
    if named.get("fixed_x"):
        raise ModelError(
            "fixed_x is always False, as the predictors' moments are parameters; leave it out"
        )
    refuse_unsupported(named)
    # Several steps read each value, and an iterator would be spent after the first.
    relevant = {
        k: list(x) if isinstance(x, Iterator) else x for k, x in named.items() if k in RELEVANT
    }
    return relevant | ({"has_moments": True} if "sample_cov" in named else {})


def refuse_unsupported(arguments: Mapping[str, object]) -> None:
    for name, reason in REFUSED.items():
        value = arguments.get(name, False)
        if not (value is False or (isinstance(value, str) and value in ("", "default"))):
            raise ModelError(f"{name.replace('_', '.')}= is not supported, as {reason}")


def resolve(
    function: str, arguments: Mapping[str, object], is_grouped: bool = False
) -> tuple[str, Options]:
    """The function whose defaults hold, and the options after what the arguments imply.

    >>> resolve("cfa", {"missing": "fiml"})[1].meanstructure
    True
    """
    if not isinstance(function, str) or function not in FUNCTIONS:
        raise ModelError(unknown("lavaan function", function, list(FUNCTIONS)))
    called = function
    if function == "lavaan":
        function = _word(arguments, "model_type", "lavaan", *FUNCTIONS)
    switches: dict[str, Any] = {
        name: _switch(name, arguments[name])
        for name in _SWITCHES
        if name in arguments and (name, arguments[name]) != ("meanstructure", "default")
    }
    if _is_conditional(arguments):
        switches |= {"meanstructure": True, "auto_cov_x": False}
    options = replace(
        FUNCTIONS[function],
        effect_coding=_effect_coding(arguments),
        constraints="\n".join(_strings(arguments, "constraints")),
        estimation=tuple(_estimation(arguments)),
        **switches,
    )
    if options.marker_int_zero:
        options = replace(options, meanstructure=True, int_ov_free=True)
    scalings = {
        "std_lv": options.std_lv,
        "marker_int_zero": options.marker_int_zero,
        "effect_coding": "loadings" in options.effect_coding
        or (options.marker_int_zero and options.effect_coding),
    }
    if len(chosen := [name for name, is_on in scalings.items() if is_on]) > 1:
        raise ModelError(f"lavaan does not allow {listing(chosen)} together; keep one")
    frees_means = called == "lavaan" and (options.int_ov_free or options.int_lv_free)
    implied = _implies_means(arguments, switches.get("meanstructure"))
    means = options.meanstructure or implied or frees_means or function == "growth"
    if not is_grouped:
        return function, replace(options, meanstructure=means)
    # lavaan adds the means for `group=`, which a call with lists of covariances does not have.
    has_column = "group" in arguments or "has_moments" not in arguments
    return function, replace(
        options,
        meanstructure=means or (has_column and "meanstructure" not in arguments),
        group_equal=_group_equal(arguments, switches.get("meanstructure")),
        group_partial=tuple(
            filter(None, ("".join(x.split()) for x in _strings(arguments, "group_partial")))
        ),
    )


def call_text(function: str, options: Options) -> str:
    """The shortest call that has these options.

    >>> call_text(*resolve("cfa", {"std_lv": True}))
    'cfa(std.lv = TRUE, fixed.x = FALSE)'
    """
    parts = []
    for name in _SHAPING:
        if (value := getattr(options, name)) == getattr(FUNCTIONS[function], name):
            continue
        if name == "effect_coding" and value == _CODED:
            value = True
        parts.append(f"{name.replace('_', '.')} = {'...' if name == 'constraints' else _r(value)}")
    parts += [f"{name.replace('_', '.')} = {value}" for name, value in options.estimation]
    return f"{function}({', '.join([*parts, 'fixed.x = FALSE'])})"


def estimation_arguments(call: str) -> dict[str, str]:
    """The arguments of a `call_text` that change only what a fit reports, without their quotes.

    >>> estimation_arguments(call_text(*resolve("cfa", {"std_lv": True, "estimator": "GLS"})))
    {'estimator': 'GLS'}
    """
    named = {name.replace(".", "_"): x for name, x in re.findall(r'([\w.]+) = "?([\w.]+)', call)}
    return {name: named[name] for name in ESTIMATION.split() if name in named}


def _estimation(arguments: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Those that are not at their defaults. A value that is more than one word is shown as dots."""
    for name in ESTIMATION.split():
        value = arguments.get(name, "default")
        if name == "missing" and "has_moments" in arguments:
            continue  # lavaan ignores it without raw data
        if isinstance(value, int | float):
            yield name, _r(value) if isinstance(value, bool) else f"{value:g}"
        elif not (isinstance(value, str) and re.fullmatch(r"[\w.]+", value)):
            yield name, "..."
        elif value.lower() != "default":
            yield name, _r(value)


def _r(value: bool | str | tuple[str, ...]) -> str:
    """A value as R writes it."""
    if isinstance(value, tuple):
        return f"c({', '.join(map(_r, value))})" if value[1:] else _r(value[0])
    return str(value).upper() if isinstance(value, bool) else f'"{value}"'


def _group_equal(arguments: Mapping[str, object], means: bool | None) -> tuple[str, ...]:
    """The kinds of rows that are equal among groups. Mplus has defaults of its own."""
    kinds = [x.lower().replace("_", ".") for x in _strings(arguments, "group_equal") if x]
    for kind in kinds:
        if kind not in (*_EQUAL, "all", "none"):
            raise ModelError(unknown("group.equal value", kind, _EQUAL))
    if not kinds and "".join(_strings(arguments, "mimic")).lower() == "mplus":
        has_means = means is not False or "sample_mean" in arguments
        return ("loadings", "intercepts") if has_means else ("loadings",)
    if kinds[:1] == ["none"]:
        return ()
    return _EQUAL[:8] if "all" in kinds else tuple(kind for kind in _EQUAL if kind in kinds)


def _is_conditional(arguments: Mapping[str, object]) -> bool:
    """A fit that is conditional on the predictors is that of the joint model with means."""
    value = arguments.get("conditional_x", "default")
    return value != "default" and _switch("conditional_x", value)


def _implies_means(arguments: Mapping[str, object], asked: bool | None) -> bool:
    """Whether the other arguments turn the means on, where `meanstructure` is as `asked`."""
    estimator = _word(arguments, "estimator", *_ESTIMATORS.split())
    mimic = _word(
        arguments, "mimic", "default", "lavaan", "mplus", "eqs", "lisrel", "lm", "regression"
    )
    missing = "".join(_strings(arguments, "missing")).lower().replace("_", ".")
    if _TWO_STAGE.fullmatch(missing):
        return True
    missing = _word(arguments, "missing", *_COMPLETE_CASES, *FULL_INFORMATION, "two.stage")
    if mimic == "mplus" and missing == "default" and estimator in ("default", "ml", "mlr"):
        missing = "ml"
    # With these standard errors or tests, lavaan falls back on the complete cases.
    robust = {x.lower() for name in ("se", "test") for x in _strings(arguments, name)}
    is_ml = estimator == "default" or estimator.startswith("ml")
    return (
        (missing in FULL_INFORMATION and not (is_ml and robust.intersection(_ROBUST)))
        or (asked is None and mimic == "mplus")
        or "sample_mean" in arguments
        or "cluster" in dict(_estimation(arguments))
        or not {"intercepts", "means"}.isdisjoint(_group_equal(arguments, asked))
    )


def _switch(name: str, value: object) -> bool:
    """R also takes 0 and 1, and "TRUE" in quotes."""
    truth = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
    if (text := str(value).lower().removesuffix(".0")) not in truth:
        raise ModelError(f"{name} must be True or False, not {value!r:.40}")
    return truth[text]


def _strings(arguments: Mapping[str, object], name: str) -> list[str]:
    value = arguments.get(name, ())
    items = sorted(value, key=str) if isinstance(value, Set) else as_list(value)
    if not all(isinstance(item, str) for item in items):
        raise ModelError(f"{name} must be text, not {value!r:.40}")
    return list(map(str, items))


def _word(arguments: Mapping[str, object], name: str, *choices: str) -> str:
    """One of the choices, in any case; the first if the argument is absent."""
    word = " ".join(_strings(arguments, name)).lower().replace("_", ".") or choices[0]
    if word not in choices:
        known = listing(dict.fromkeys(choices), most=20)
        raise ModelError(f"{name}={word!r:.40} is not supported; choose among {known}")
    return word


def _effect_coding(arguments: Mapping[str, object]) -> tuple[str, ...]:
    if isinstance(value := arguments.get("effect_coding", False), bool):
        return _CODED * value
    parts = {part.lower() for part in _strings(arguments, "effect_coding")}
    if not parts.issubset(_CODINGS + _IDLE_CODINGS):
        raise ModelError(
            f"effect_coding must be True, False or any of {listing(_CODINGS)}, not {value!r:.40}"
        )
    return tuple(part for part in _CODINGS if part in parts)
