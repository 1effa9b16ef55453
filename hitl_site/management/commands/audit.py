import select
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db.models import Q
from django.utils import timezone

from audit.archives import Broken, anchor, file_name
from audit.archiving import CannotArchive, archive_next
from audit.checkpoints import BadCheckpoint, Checkpoint
from audit.db.reading import snapshot
from audit.exports import FORMATS
from audit.forms import Filters
from audit.models import Entry
from audit.trail import COMMAND_LINE, head
from audit.verifying import Line, Progress, archived_entries, verify_chain
from hitl_site.management.base import HitlCommand
from learning.insights.period import PERIODS
from learning.retention import cited_requests
from reviews.integrity import count_archived_requests, verify_requests
from reviews.models import Request
from reviews.workflow.archiving import prune
from reviews.workflow.events import CREATED

LONGEST_CHECKPOINT = 4096


class Command(HitlCommand):
    help = "Check, sign, export or archive the audit trail."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        verify = actions.add_parser("verify", help="check the chain, and the stored requests against it")
        verify.add_argument("--checkpoint", type=Path, metavar="FILE", help="also hold it to this checkpoint")
        verify.add_argument("--archive", type=Path, metavar="FOLDER", help="begin with the archive's files")
        actions.add_parser("checkpoint", help="check the chain and print its signed head, to keep elsewhere")
        export = actions.add_parser("export", help="print the entries, oldest first")
        export.add_argument("--format", choices=FORMATS, default="jsonl")
        for name in ("session", "request", "type", "agent", "person"):
            export.add_argument(f"--{name}")
        export.add_argument("--since", metavar="YYYY-MM-DD", help="from this day (UTC)")
        export.add_argument("--until", metavar="YYYY-MM-DD", help="up to and including this day")
        export.add_argument("--after", type=int, metavar="SEQ", help="only the entries after this one")
        export.add_argument("--follow", action="store_true", help="go on printing entries as they come")
        archive = actions.add_parser("archive", help="move old entries to files, and remove their requests")
        archive.add_argument("folder", type=Path)
        archive.add_argument(
            "--older-than", type=int, metavar="DAYS", help="by default, and at least, 90 or the retention"
        )

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        try:
            if action == "verify":
                self.verify(options["checkpoint"], options["archive"])
            elif action == "checkpoint":
                self.checkpoint()
            elif action == "archive":
                self.archive(options["folder"], options["older_than"])
            else:
                self.export(options)
        except (Broken, CannotArchive) as error:
            raise CommandError(error) from None

    def verify(self, path: Path | None, folder: Path | None) -> None:
        checkpoint = _read_checkpoint(path) if path else None
        with snapshot():
            archived = anchor().last
            if checkpoint and 0 < checkpoint.seq < archived and not folder:
                raise CommandError(
                    f"That checkpoint is of entry {checkpoint.seq}, which was archived. Add --archive FOLDER."
                )
            entries, _ = verify_chain(self.progress("entries", head()[0] - archived), checkpoint)
            if folder:
                count_archived_requests(self.counted(archived_entries(folder, checkpoint), archived))
            requests = verify_requests(self.progress("requests", Request.objects.count()))
            stayed = Entry.objects.filter(seq__lte=archived).count()
        if archived and not folder:
            self.stdout.write(
                f"The trail is intact from entry {archived + 1}: {entries - archived:,} entries, and "
                f"{requests:,} requests that match.\nEntries 1 to {archived} were archived, and the database "
                f"still uses {stayed:,} of them. Only --archive FOLDER checks those."
            )
        else:
            in_files = f" ({archived:,} in files)" if folder else ""
            self.stdout.write(
                f"The trail is intact: {entries:,} entries{in_files}, and {requests:,} requests that match."
            )
        if checkpoint is None:
            self.stdout.write("Without --checkpoint, a cut-off tail or a rewritten chain can go unseen.")
            return
        self.stdout.write(f"It agrees with the checkpoint of {checkpoint.at}, at entry {checkpoint.seq}.")
        if not checkpoint.is_signed_here:
            self.stdout.write(
                "That checkpoint was signed under another secret key, so this installation cannot say who "
                f"made it. Trust it only if you know its public key: {checkpoint.public_key}"
            )

    def checkpoint(self) -> None:
        with snapshot():
            seq, hash = verify_chain(self.progress("entries", head()[0] - anchor().last))
        self.stdout.write(Checkpoint.sign(seq, hash).model_dump_json())

    def archive(self, folder: Path, days: int | None) -> None:
        if not settings.RETENTION_DAYS:
            raise CommandError(
                "Set HITL_RETENTION_DAYS first. The files hold no arguments, so a request leaves the "
                "database only once retention has erased it."
            )
        least = max(*PERIODS, settings.RETENTION_DAYS)
        if (days := least if days is None else days) < least:
            raise CommandError(
                f"--older-than: Give {least} or more. Insights looks back {max(PERIODS)} days, "
                f"and retention keeps content for {settings.RETENTION_DAYS}."
            )
        before = timezone.now() - timedelta(days=min(days, 36_500))
        try:
            folder.mkdir(0o700, exist_ok=True)
            while made := archive_next(folder, before, by=COMMAND_LINE):
                self.stdout.write(f"{folder / file_name(made.first)}: entries {made.first} to {made.last}.")
        except OSError as error:
            raise CommandError(f"Cannot write to {folder}: {error.strerror}. Nothing was removed.") from None
        removed = prune(before, cited=cited_requests(), by=COMMAND_LINE)
        if not (last := anchor().last):
            self.stdout.write(f"No entry is older than {days} days.")
            return
        stayed = Entry.objects.filter(type=CREATED.name, seq__lte=last).count()
        self.stdout.write(
            f"Entries 1 to {last} are archived. {removed:,} of their requests left the database now; "
            f"{stayed:,} stay, because they are in use or not yet erased."
        )

    def export(self, options: dict[str, Any]) -> None:
        filters, format, after = Filters(options), FORMATS[options["format"]], options["after"]
        self.check_options(filters)
        if after is not None and not 0 <= after <= head()[0]:
            raise CommandError(f"--after: The trail has no entry {after}. It ends at entry {head()[0]}.")
        if (after or 0) < (archived := anchor().last):
            self.remark(f"Entries 1 to {archived} were moved to archive files.")
        everything = Q()  # whoever has the shell has the database too
        if options["follow"]:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            start = archived if after is None else after
            with suppress(KeyboardInterrupt):
                self.print_export(self.while_read(format.follow(lambda: filters.entries(everything), start)))
            return
        entries = filters.entries(everything).filter(seq__gt=after or 0)
        if not entries.exists():
            self.remark("No entry matches.")
        self.print_export(format.pieces(entries))

    def while_read(self, pieces: Iterable[str]) -> Iterator[str]:
        """On a quiet trail, no write would ever find out that the reader has gone."""
        output = select.poll()
        output.register(self.stdout.fileno(), select.POLLOUT)
        for piece in pieces:
            if any(state & (select.POLLERR | select.POLLHUP) for _, state in output.poll(0)):
                return
            yield piece

    def counted(self, lines: Iterable[Line], total: int) -> Iterator[Line]:
        progress = self.progress("archived entries", total)
        for line in lines:
            progress(line["seq"])
            yield line

    def progress(self, noun: str, total: int) -> Progress:
        """A terminal gets one line, redrawn; a log gets a new one now and then."""
        pause, ending = (0.2, "\r") if self.stderr.isatty() else (5.0, "\n")
        shown_at = time.monotonic()

        def show(done: int) -> None:
            nonlocal shown_at
            if done == total or time.monotonic() - shown_at > pause:
                shown_at = time.monotonic()
                self.remark(f"Checked {done:,} of {total:,} {noun}", "\n" if done == total else ending)

        return show


def _read_checkpoint(path: Path) -> Checkpoint:
    try:
        with path.open("rb") as file:
            return Checkpoint.read(file.read(LONGEST_CHECKPOINT))
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except BadCheckpoint as error:
        raise CommandError(f"Cannot use {path}. {error}") from None
