from typing import Any

from hitl_site import celery
from hitl_site.management.base import HitlCommand


class Command(HitlCommand):
    help = "Run a Celery worker, in team mode. Start as many as you like."

    def handle(self, *args: Any, **options: Any) -> None:
        celery.run_worker()
