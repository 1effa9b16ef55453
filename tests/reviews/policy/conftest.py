import pytest


@pytest.fixture
def pages(client, admin):
    client.force_login(admin)
    return client
