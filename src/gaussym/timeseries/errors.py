"""The errors for a process that lacks the kind of formula asked for."""

from gaussym.errors import ModelError


class NoClosedFormError(ModelError):
    """The characteristic polynomial has a factor of degree 3 or more; use the matrix-power form."""


class NotStationaryError(ModelError):
    """The process has no stationary distribution."""
