from typing import Any

from django.core.management.base import BaseCommand

from hitl_site import celery


class Command(BaseCommand):
    help = "Run a Celery worker, in team mode. Start as many as you like."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        celery.run_worker()
