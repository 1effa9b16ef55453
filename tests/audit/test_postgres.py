"""What PostgreSQL says of a passing state becomes the error that callers answer with "try again"."""

import os
import time

import psycopg
import pytest

from audit.db.postgres import Connection

URL = os.environ.get("HITL_TEST_DATABASE_URL")
pytestmark = [pytest.mark.skipif(not URL, reason="needs PostgreSQL"), pytest.mark.django_db]


@pytest.mark.parametrize(
    "setting", ["idle_in_transaction_session_timeout = 50", "transaction_read_only = on"]
)
def test_a_transaction_that_was_ended_or_cannot_write_is_given_up(setting):
    connection = Connection.connect(URL)
    connection.execute(f"SET LOCAL {setting}")
    time.sleep(0.3)
    with pytest.raises(psycopg.OperationalError):
        connection.execute("CREATE TABLE never_made ()")
    assert connection.closed
