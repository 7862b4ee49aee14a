import pytest

import tamis

MULTIVARIATE = ["Auto", "Forward", "MRMR", "JMI", "CMIM", "MIQUBO", "DNetPRO", "KernelAlignment"]


@pytest.fixture(params=["KBest", *MULTIVARIATE])
def selector(request):
    return getattr(tamis, request.param)


@pytest.fixture(params=MULTIVARIATE)
def multivariate(request):
    return getattr(tamis, request.param)
