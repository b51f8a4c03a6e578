"""dagitty's graphs, as its site and its R package write them."""

from gaussym.syntax.dagitty.model import parse_dagitty

__all__ = ["parse_dagitty"]
