"""lavaan's model syntax, under the defaults of `sem(text, fixed.x = FALSE)`."""

from gaussym.syntax.lavaan.model import ParameterRow, parameter_table, parse_lavaan

__all__ = ["ParameterRow", "parameter_table", "parse_lavaan"]
