import pytest

from tests.browser.desk import Desk
from tests.support.browser import DESKTOP, PATIENCE_MS, Complaints, chromium


@pytest.fixture(scope="package")  # no wider: tests that use the ORM may run next
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def complaints():
    """Fails the test if a page logged an error. `complaints.tolerate(regex)` excuses one."""
    heard = Complaints()
    yield heard
    assert heard.unexpected() == []


@pytest.fixture
def new_page(browser, complaints):
    """Opens a page with cookies of its own. Options are those of Playwright's `new_context`."""
    contexts = []

    def open_page(**options):
        context = browser.new_context(**{"viewport": DESKTOP, **options})
        context.set_default_timeout(PATIENCE_MS)
        complaints.listen_to(context)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def desk(server):
    return Desk(server)
