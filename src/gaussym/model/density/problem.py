"""What a Gaussian's density is computed from."""

from typing import NamedTuple

from gaussym.algebra import Scalar
from gaussym.model.density.generalized_variance import generalized_variance
from gaussym.model.flat import anchors_among, flat_directions, flat_volume
from gaussym.model.gaussian import Gaussian
from gaussym.model.query import Query


class DensityProblem(NamedTuple):
    """The density is that of the query's innovations, over √flat_volume."""

    query: Query
    places: list[int]
    """Those of the Gaussian's variables in the query's system, and then those of its evidence."""
    flat_volume: Scalar


def density_problem(gaussian: Gaussian) -> DensityProblem:
    """The problem, unless an exact relation leaves no density.

    A flat equation has no residual. Where the given variables leave some flat errors open, the
    first kept ones that settle them have a constant density, and the rest are given those.
    """
    kept, given = gaussian.variables, gaussian.evidence.informative.names
    query = Query.of(gaussian.system, kept, given)
    places = [*query.kept, *query.given]
    query.require_free(places, "there is no density")
    system = gaussian.system.ancestral(kept + given) if gaussian.system.flat else gaussian.system
    if system.flat and not given:
        return DensityProblem(query, places, flat_volume(system, kept))
    if not system.flat or not flat_directions(query.system, given).shape[1]:
        return DensityProblem(query, places, Scalar(1, gaussian.backend))
    anchors = anchors_among(system, given + kept)
    earlier = [name for name in anchors if name in given]
    volume = generalized_variance(system, anchors) / generalized_variance(system, earlier)
    rest = tuple(name for name in kept if name not in anchors)
    settled = Query.of(gaussian.system, rest, (*given, *anchors[len(earlier) :]))
    return DensityProblem(settled, places, volume)
