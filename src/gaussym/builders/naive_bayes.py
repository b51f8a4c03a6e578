"""The naive Bayes model: children that are independent given their one parent."""

from gaussym.algebra.layout import read_size
from gaussym.algebra.registry import BackendLike
from gaussym.algebra.values import Value
from gaussym.builders.steps import per_step, recursive_model
from gaussym.model.model import Model


def naive_bayes(
    n: int,
    a: Value = "a",
    root_variance: Value = 1,
    variance: Value = 1,
    backend: BackendLike = None,
) -> Model:
    """xᵢ = aᵢ·x₀ + eᵢ for i = 1..n, and x₀ = e₀.

    >>> naive_bayes(3, a=["a1", "a2", "a3"], root_variance="w").cov("x1", "x3")
    a1*a3*w
    """
    root, *children = (f"x{i}" for i in range(read_size(n, "n") + 1))
    coefficients = {(i + 1, 0): value for i, value in enumerate(per_step(a, children, "a"))}
    variances = per_step(root_variance, [root], "root_variance")
    variances += per_step(variance, children, "variance")
    return recursive_model([root, *children], coefficients, variances, backend)
