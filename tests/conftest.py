import pytest

from audit.trail import COMMAND_LINE
from reviews.workflow.agents import add_agent
from tests.support.cast import Caller, person
from tests.support.server import Server


@pytest.fixture
def admin(db):
    return person("admin", "admin")


@pytest.fixture
def reviewer(db):
    return person("reviewer", "reviewer")


@pytest.fixture
def viewer(db):
    return person("viewer", "viewer")


@pytest.fixture
def agent(db):
    return add_agent("agent", by=COMMAND_LINE)


@pytest.fixture
def as_agent(agent):
    return Caller(agent)


@pytest.fixture
def as_admin(admin):
    return Caller(admin)


@pytest.fixture
def as_reviewer(reviewer):
    return Caller(reviewer)


@pytest.fixture
def as_viewer(viewer):
    return Caller(viewer)


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """An installation with the cast, only ever copied."""
    return Server(tmp_path_factory.mktemp("original")).cast()


@pytest.fixture(scope="session")
def server(tmp_path_factory, original):
    """A live server with the cast, shared by many tests: leave its policy alone and never stop it."""
    live = Server(tmp_path_factory.mktemp("server"), like=original).start()
    yield live
    live.close()


@pytest.fixture
def own_server(tmp_path, original):
    """A live server with the cast, for one test to change, stop, kill and start again."""
    live = Server(tmp_path / "server", like=original).start()
    yield live
    live.close()
