import pytest

from tests.faults import sites


@pytest.fixture(scope="module")
def embedded(tmp_path_factory, blank):
    with sites.embedded(tmp_path_factory.mktemp("embedded"), blank) as site:
        yield site


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A test leaves all its processes running."""
    with sites.cluster(tmp_path_factory.mktemp("cluster")) as site:
        yield site
