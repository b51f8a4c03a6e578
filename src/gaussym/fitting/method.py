"""What a lavaan text asks of its fit. The fit does as it is asked, or refuses."""

from typing import NamedTuple

from gaussym.errors import ModelError
from gaussym.model.reading import Reading
from gaussym.syntax.lavaan.options import FULL_INFORMATION, estimation_arguments

_HONOURED = {
    "estimator": ("ml",),
    "likelihood": ("normal",),
    "mimic": ("lavaan",),
    "missing": ("listwise", *FULL_INFORMATION),
    "information": ("expected", "observed"),
    "observed_information": ("hessian",),
    "h1_information": ("structured",),
    "se": ("standard", "none"),
    "test": ("standard", "none"),
    "standard_test": ("standard",),
    "baseline_type": ("independence",),
    "bounds": ("none",),
    "optim_var_transform": ("none",),
    "sample_cov_rescale": ("true", "1"),
    **dict.fromkeys(
        ("ridge", "sample_cov_robust", "se_delta_second_order", "std_ov"), ("false", "0")
    ),
}


class Method(NamedTuple):
    """Whether incomplete rows are left out, and whether the information is the observed one.

    The latter is None where the data decide it.
    """

    is_listwise: bool = False
    is_observed: bool | None = None

    @classmethod
    def of(cls, reading: Reading | None) -> "Method":
        if reading is None:
            return cls()
        if any("bounds on estimates" in note for note in reading.notes):
            raise ModelError(
                "the fit keeps no bounds, and the text has <, >, lower() or upper(); delete those, "
                "and if an estimate then passes its bound, hold it there, as in v == 0"
            )
        asked = estimation_arguments(reading.call)
        for name, written in asked.items():
            if written.lower() not in _HONOURED.get(name, ()):
                raise ModelError(
                    f"the fit is by plain maximum likelihood, and has no {name.replace('_', '.')} "
                    f'= {written}; to do without it, give from_lavaan {name}="default"'
                )
        missing, information = (asked.get(x, "").lower() for x in ("missing", "information"))
        if information:
            return cls(missing == "listwise", information == "observed")
        return cls(missing == "listwise", missing in FULL_INFORMATION or None)
