"""What `hitl agent` and `hitl user` share."""

from abc import ABC, abstractmethod
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from audit.trail import COMMAND_LINE
from hitl_site.accounts.people import find_person
from hitl_site.management.base import HitlCommand
from reviews.errors import Refused
from reviews.models import Agent
from reviews.workflow.agents import issue_token, revoke_token


class HolderCommand(HitlCommand, ABC):
    """Each subcommand runs the method `do_` + its name."""

    @abstractmethod
    def find(self, name: str) -> Agent | User: ...

    def add_arguments(self, parser: CommandParser) -> None:
        self.subcommands = parser.add_subparsers(dest="subcommand", required=True)
        self.subcommands.add_parser("list", help="Show them all, with the start of each token.")
        self.add_named("token", "Print a new token. Earlier ones keep working.")
        revoke = self.add_named("revoke", "Revoke one token, or all of them.")
        revoke.add_argument("prefix", nargs="?", help="the start of the token, as `list` shows it")

    def add_named(self, subcommand: str, summary: str) -> ArgumentParser:
        parser = self.subcommands.add_parser(subcommand, help=summary, description=summary)
        parser.add_argument("name")
        return parser

    def handle(self, *, subcommand: str, **options: Any) -> None:
        try:
            getattr(self, f"do_{subcommand.replace('-', '_')}")(**options)
        except Refused as refusal:
            raise CommandError(refusal.detail) from None

    def do_token(self, name: str, **_: Any) -> None:
        self.stdout.write(issue_token(self.find(name), by=COMMAND_LINE))

    def do_revoke(self, name: str, prefix: str | None, **_: Any) -> None:
        tokens = list(self.find(name).tokens.filter(revoked_at=None))
        if prefix is not None:
            tokens = [token for token in tokens if prefix.startswith(token.prefix)]
            if not tokens:
                raise CommandError(f"{name} has no such token. `list` shows the start of each.")
        for token in tokens:
            revoke_token(token, by=COMMAND_LINE)
        self.remark(
            f"Revoked {', '.join(token.prefix for token in tokens) or 'nothing: there was no token'}."
        )

    def table(self, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        lines = [heads, *rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            self.stdout.write("  ".join(map(str.ljust, line, widths)).rstrip())


def person_named(name: str) -> User:
    """Of two whose names differ only in case, as earlier releases allowed, the exact one."""
    if user := User.objects.filter(username=User.normalize_username(name)).first() or find_person(name):
        return user
    raise CommandError(f"There is no person called {name}. `hitl user list` shows them.")


def prefixes(holder: Agent | User) -> str:
    return " ".join(token.prefix for token in holder.tokens.all() if not token.revoked_at) or "-"
