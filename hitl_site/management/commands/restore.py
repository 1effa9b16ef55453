from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from hitl_site.backup.archive import read_header
from hitl_site.backup.restoring import restore
from hitl_site.management.base import HitlCommand
from reviews.models import Destination


class Command(HitlCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a file made by `hitl backup`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument(
            "--move",
            action="store_true",
            help="the old server was stopped before the backup and stays so: keep approvals and grants",
        )

    def handle(self, *args: Any, file: Path, move: bool, **options: Any) -> None:
        try:
            rows = restore(file, is_move=move)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        self.stdout.write(f"Restored {rows:,} rows. Check them with `hitl audit verify`.")
        if not move:
            self.stdout.write(
                "Unclaimed approvals and grants that allow were ended, as they may have been used since.\n"
                f"All changes since {read_header(file).made_at} are lost: tokens that were revoked work "
                "again, and so do old passwords and deactivated people. Before you serve, make those changes "
                "again, and any to holds and the policy."
            )
        set_up = Destination.objects.filter(owner=None).order_by("name")
        if locked := [row.name for row in set_up if row.credentials is None]:
            self.stdout.write(
                f"The secret key is another one, so no notice can go to: {', '.join(locked)}. "
                "Set HITL_SECRET_KEY to the old key, or enter their credentials again."
            )
