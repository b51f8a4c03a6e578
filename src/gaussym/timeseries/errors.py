"""The errors for a process that lacks the kind of formula asked for."""

from gaussym.errors import GaussymError, ModelError

POWER_REMEDY = ", or ask for the matrix-power form, with form='power' or power_form()"


class NoClosedFormError(ModelError):
    """The characteristic polynomial has a factor of degree 3 or more that is not seasonal."""


class NotStationaryError(ModelError):
    """The process has no stationary distribution."""


def require(agrees: bool, what: str) -> None:
    """Withhold a formula that the unrolled model contradicts."""
    if not agrees:
        raise GaussymError(
            f"the general formula for {what} disagrees with the unrolled model, so it is withheld. "
            "This is a fault in gaussym: please report it, and use unroll(n) meanwhile"
        )
