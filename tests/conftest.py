import pytest
from hypothesis import HealthCheck, settings

import gaussym as gs

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=gs.available_backends(), scope="session")
def backend(request):
    return request.param
