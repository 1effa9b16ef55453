import fcntl
import gc
import os
import pickle
import signal
import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from audit.trail import COMMAND_LINE
from reviews.workflow.agents import add_agent
from tests.support.cast import Caller, person
from tests.support.server import Server

# These start processes, and run first and in this order, so that no worker is left alone with one at the end.
_SLOW = (
    *("tests/upgrade/", "tests/faults/", "tests/browser/", "tests/hitl_site/", "tests/teams/test_marker"),
    *("tests/client/", "tests/live/", "tests/machine/", "tests/audit/test_download", "tests/learning/"),
    *("tests/reviews/test_erasing_everything", "tests/reviews/delivery/"),
)
# What these start brings its own database, or does nothing with it that other tests do not.
_NOT_AGAIN_ON_POSTGRES = (
    *(
        "tests/browser/",
        "tests/client/",
        "tests/machine/",
        "tests/live/test_starting",
        "tests/live/test_cores",
    ),
    *("tests/faults/test_embedded", "tests/faults/test_fuzzing"),
    *("tests/upgrade/test_client", "tests/learning/test_cost", "tests/reviews/delivery/test_live"),
    *(f"tests/hitl_site/test_{name}" for name in ("account_commands", "backup", "demo", "every_route")),
    *(f"tests/hitl_site/test_{name}" for name in ("logs", "service", "single_sign_on")),
)
# A live server needs a folder, so the last of these stands for all that start one.
_WAYS_TO_A_DATABASE = {"db", "transactional_db", "tmp_path_factory"}

gc.set_threshold(20_000)
# A shell starts background jobs deaf to Ctrl-C, and the servers that tests stop with it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    items.sort(key=_turn)
    if "HITL_TEST_DATABASE_URL" in os.environ:
        config.hook.pytest_deselected(items=[item for item in items if not _is_for_postgres(item)])
        items[:] = filter(_is_for_postgres, items)
    gc.freeze()  # the agent frameworks are loaded by now, and the collector would walk them again and again


def _turn(item):
    return next((turn for turn, start in enumerate(_SLOW) if item.nodeid.startswith(start)), len(_SLOW))


def _is_for_postgres(item):
    if item.nodeid.startswith(_NOT_AGAIN_ON_POSTGRES):
        return False
    return bool(item.get_closest_marker("django_db") or _WAYS_TO_A_DATABASE & set(item.fixturenames))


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


def _once_for_all_workers(tmp_path_factory, name, make):
    """The first worker to ask calls `make(folder)`, and the others wait for its result."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with (shared / f"{name}.pickle").open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not file.seek(0, os.SEEK_END):
            file.write(pickle.dumps(make(tmp_path_factory.mktemp(name))))
        file.seek(0)
        return pickle.load(file)


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    """An installation that is migrated and empty, only ever copied."""

    def make(folder):
        server = Server(folder)
        server.hitl("migrate", "--skip-checks")
        (server.data_dir / "secret_key").unlink(missing_ok=True)  # each copy makes its own
        return server

    return _once_for_all_workers(tmp_path_factory, "blank", make)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings, request):
    """Fills SQLite's test database from `blank`, so that pytest-django finds nothing left to migrate."""
    if connection.vendor != "sqlite":
        yield
        return
    migrated = request.getfixturevalue("blank").data_dir / "db.sqlite3"
    with closing(sqlite3.connect(connection.creation._get_test_db_name(), uri=True)) as in_memory:
        # Opened as immutable, it gets no journal files beside it while other workers copy its folder.
        with closing(sqlite3.connect(f"{migrated.as_uri()}?immutable=1", uri=True)) as source:
            source.backup(in_memory)
        yield


@pytest.fixture(scope="session")
def original(tmp_path_factory, blank):
    """An installation with the cast, only ever copied."""

    def make(folder):
        return Server(folder, like=blank, DJANGO_SETTINGS_MODULE="tests.support.quick_hashing").cast()

    return _once_for_all_workers(tmp_path_factory, "original", make)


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
