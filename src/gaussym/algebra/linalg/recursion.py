"""The covariance of x = B x + e with B strictly lower triangular, without an inverse."""

from gaussym.algebra.budget import steps
from gaussym.algebra.field import Entry, Field, Row
from gaussym.algebra.linalg import sparse
from gaussym.algebra.linalg.sparse import Rows


def recursive_covariance(field: Field, parents: dict[int, Row], errors: Rows) -> list[Row]:
    """V[i, k] = Σⱼ B[i, j]·V[j, k] + Cov(eᵢ, xₖ), for k no later than i.

    `parents` holds the rows of B in topological order, and `errors` is the covariance of e.
    """
    covariance: list[Row] = [{} for _ in errors]
    done: list[int] = []
    has_children = {j for weights in parents.values() for j in weights}
    siblings: dict[frozenset[tuple[int, int]], tuple[int, Entry]] = {}
    for i, weights in steps(list(parents.items()), "covariances"):
        own, independent = errors[i].get(i, field.zero), all(k == i for k in errors[i])
        family = frozenset((j, id(weight)) for j, weight in weights.items())
        if independent and family in siblings:
            # A childless variable with these parents and coefficients has the same covariances.
            twin, explained = siblings[family]
            field.ring.hold(len(covariance[twin]))
            row = covariance[twin] | {twin: explained}
            if not field.size(explained):
                del row[twin]
        else:
            parts = [covariance[j] for j in weights]
            row = sparse.combination(field, list(weights.values()), parts)
            if not independent:
                with_error = _with_error(field, parents, done, errors[i])
                (row,) = sparse.add(field, [row], [with_error])
                own = field.add(own, _dot(field, weights, with_error))
            explained = _dot(field, weights, row)
            if independent and i not in has_children:
                siblings[family] = i, explained
        for k, x in row.items():
            covariance[k][i] = x
        if field.size(variance := field.add(explained, own)):
            row[i] = variance
        covariance[i] = row
        done.append(i)
    return covariance


def _with_error(field: Field, parents: dict[int, Row], done: list[int], error: Row) -> Row:
    """Cov(e, xₖ) = Σⱼ B[k, j]·Cov(e, xⱼ) + Cov(e, eₖ), for the variables done so far."""
    result: Row = {}
    for k in done:
        if k in error or not result.keys().isdisjoint(parents[k]):
            x = _dot(field, parents[k], result)
            if field.size(x := field.add(x, error[k]) if k in error else x):
                result[k] = x
    return result


def _dot(field: Field, weights: Row, row: Row) -> Entry:
    if len(weights) == 1:
        ((j, weight),) = weights.items()
        return field.multiply(weight, row[j]) if j in row else field.zero
    shared = [j for j in weights if j in row]
    return field.dot([weights[j] for j in shared], [row[j] for j in shared])
