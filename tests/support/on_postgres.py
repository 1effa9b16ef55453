"""`python -m tests.support.on_postgres [pytest's arguments]` runs the tests on PostgreSQL and Redis."""

import os
import signal
import subprocess
import sys

from tests.support.services import Postgres, Redis


def main(arguments):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled job stops the servers too
    with Postgres() as postgres, Redis() as redis:
        urls = {"HITL_TEST_DATABASE_URL": postgres.url, "HITL_TEST_REDIS_URL": redis.url}
        return subprocess.call([sys.executable, "-m", "pytest", *arguments], env=os.environ | urls)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
