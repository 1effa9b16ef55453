from typing import Any

from hitl_site.management.base import HitlCommand
from learning.running import learn


class Command(HitlCommand):
    help = "Run the learner once, as the scheduler does every five minutes."

    def handle(self, *args: Any, **options: Any) -> None:
        report = learn()
        changes = f"{report.new} new, {report.applied} applied, {report.stale} gone stale"
        self.stdout.write(f"Suggestions: {changes}, {report.open} open.")
