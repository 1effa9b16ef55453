import io
import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit.db.writing import write_transaction
from audit.trail import COMMAND_LINE
from hitl_site.management.base import HitlCommand
from reviews.errors import Refused
from reviews.policy import cautions, coding_agents, describe, file, groups, learned, store, suspensions
from reviews.text.marks import marked, one_line
from reviews.triage.schema import Policy


class Command(HitlCommand):
    help = "Print the policy as TOML, or replace it from a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("export", help="print the policy in force")
        replace = actions.add_parser("import", help="replace the policy; what is left out takes the default")
        replace.add_argument("path", metavar="FILE", help="a TOML file, or - for standard input")
        replace.add_argument("--dry-run", action="store_true", help="show the change, and make none")

    def handle(self, *args: Any, action: str, path: str = "", dry_run: bool = False, **options: Any) -> None:
        if action == "export":
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")  # TOML is UTF-8 in every locale
            self.stdout.write(file.write(store.current().policy), ending="")
        else:
            self._import(path, dry_run)

    def _import(self, path: str, dry_run: bool) -> None:
        name = "standard input" if path == "-" else one_line(_printable(Path(path).name), 100)
        given = _read(path, name)
        with nullcontext() if dry_run else write_transaction():
            before, in_force = store.current()
            policy = suspensions.keeping_suspensions(given, in_force)
            policy = coding_agents.keeping_coding_agents(policy, in_force)
            policy = groups.respelt(learned.without_overridden(policy))  # as it will be stored
            number = before if dry_run else store.save(policy, by=COMMAND_LINE, note=f"Imported {name}")
        is_changed = store.digest(policy) != store.digest(in_force)
        said = [f"{'+' if added else '-'} {text}" for added, text in describe.differences(in_force, policy)]
        if kept := [each for each in policy.inspection.rate if each not in given.inspection.rate]:
            said.append(f"These stay coding agents, though {name} leaves them out: {', '.join(kept)}.")
        if dry_run:
            said.append(f"Nothing was saved: this was a dry run{'' if is_changed else ', with no change'}.")
        else:
            said.append(f"Saved as version {number}." if is_changed else "The policy is unchanged.")
        warnings = groups.shortages(policy) + (cautions.about_rules(policy) if is_changed else [])
        if is_changed and given == store.version(0):
            warnings.insert(0, f"{name} is empty, so these are the defaults. Version {before} is kept.")
        for line in [*said, *(f"Warning: {warning}" for warning in warnings)]:
            self.remark(marked(line))


def _read(path: str, name: str) -> Policy:
    try:
        with sys.stdin.buffer if path == "-" else open(path, "rb") as source:
            return file.read(source.read(file.LARGEST_FILE + 1))
    except OSError as error:
        raise CommandError(f"Cannot read {_printable(path)}: {error.strerror}.") from None
    except Refused as refusal:
        raise CommandError(f"Nothing was imported from {name}. {refusal.detail}") from None


def _printable(path: str) -> str:
    return path.encode(errors="replace").decode()
