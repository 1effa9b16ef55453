from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from hitl_site.backup.saving import back_up
from hitl_site.management.base import HitlCommand


class Command(HitlCommand):
    help = "Write the whole installation to one file. It is safe while serving."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="an earlier backup there is replaced")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            rows = back_up(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(
            f"Wrote {rows:,} rows to {file}. The secret key is not in it: keep that separately."
        )
