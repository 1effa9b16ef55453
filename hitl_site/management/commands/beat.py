from typing import Any

from django.core.management.base import BaseCommand

from hitl_site import celery


class Command(BaseCommand):
    help = "Run Celery's scheduler, in team mode. Start one."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        celery.run_beat()
