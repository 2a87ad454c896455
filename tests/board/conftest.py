import pytest

from tests.support.live_board import STORES, LiveBoard, on_store


@pytest.fixture(params=STORES)
def store(request):
    return request.param


@pytest.fixture
def unstarted(store, folder):
    with on_store(store) as tenant:
        yield LiveBoard(folder, tenant)


@pytest.fixture
def live(unstarted):
    return unstarted.started("api", "web")
