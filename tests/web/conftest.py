import pytest

from tests.support.server import client_on


@pytest.fixture(scope="session")
def client(example):
    return client_on(example)
