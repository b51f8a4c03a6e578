"""lavaan's model syntax, with the options of its fitting functions."""

from gaussym.syntax.lavaan.grouping import SeveralGroupsError
from gaussym.syntax.lavaan.model import (
    GroupRow,
    ParameterRow,
    parameter_table,
    parse_groups,
    parse_lavaan,
)

__all__ = [
    "GroupRow",
    "ParameterRow",
    "SeveralGroupsError",
    "parameter_table",
    "parse_groups",
    "parse_lavaan",
]
