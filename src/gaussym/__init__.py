"""Exact formulas for linear Gaussian models.

>>> import gaussym as gs
>>> gs.dlm(3).covariance()["x1", "y3"]
a**4*b*v2 + a**2*b*v2
"""

from gaussym.algebra.backend import Backend
from gaussym.algebra.budget import budget
from gaussym.algebra.construction import (
    block,
    diagonal,
    general,
    identity,
    symmetric,
    vector,
    zeros,
)
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.registry import available_backends, get_backend
from gaussym.algebra.scalar import Scalar
from gaussym.bayes.normal import normal_posterior
from gaussym.builders.chains import ar1, dlm
from gaussym.builders.naive_bayes import naive_bayes
from gaussym.errors import (
    BackendError,
    GaussymError,
    ModelError,
    SingularMatrixError,
    TooLargeError,
)
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model

__all__ = [
    "Backend",
    "BackendError",
    "Gaussian",
    "GaussymError",
    "Matrix",
    "Model",
    "ModelError",
    "Scalar",
    "SingularMatrixError",
    "TooLargeError",
    "ar1",
    "available_backends",
    "block",
    "budget",
    "diagonal",
    "dlm",
    "general",
    "get_backend",
    "identity",
    "naive_bayes",
    "normal_posterior",
    "symmetric",
    "vector",
    "zeros",
]
