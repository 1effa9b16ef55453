from itertools import chain
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError, CommandParser

from hitl_site.accounts.commands import person_named
from hitl_site.management.base import HitlCommand
from reviews.access import Principal
from reviews.models import Agent
from reviews.models.people import Role
from reviews.search import decisions, indexing
from reviews.web.history.search_form import SearchForm

_FILTERS = ("agent", "tool", "person", "outcome", "since", "until")


class Command(HitlCommand):
    help = "Print the decided requests as JSON Lines, masked, newest first."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--agent")
        parser.add_argument("--tool")
        parser.add_argument("--person", help="who decided")
        parser.add_argument("--outcome", help="a status such as rejected, or ran or failed")
        parser.add_argument("--since", metavar="YYYY-MM-DD", help="asked from this day (UTC)")
        parser.add_argument("--until", metavar="YYYY-MM-DD", help="up to and including this day")
        parser.add_argument("--as", dest="viewer", metavar="USER", help="only what this person may see")

    def handle(self, *args: Any, viewer: str | None, **options: Any) -> None:
        who = _view_of(viewer)
        wanted = {name: options[name] for name in _FILTERS}
        form = SearchForm(who, wanted | {"agent": Agent.spelling_of(options["agent"] or "")})
        self.check_options(form)
        self.finish_index()
        pieces = decisions.json_lines(who, form.query())
        if not (first := next(pieces, "")):
            self.remark("No decision matches.")
        self.print_export(chain([first], pieces))

    def finish_index(self) -> None:
        """After an upgrade or a restore, it lacks the older requests."""
        while not (coverage := indexing.catch_up()).is_whole:
            self.remark(f"Indexing the requests first: {coverage.percent_of_older}% done.")
            indexing.work_in_background()


def _view_of(name: str | None) -> Principal:
    if name is None:  # whoever has the shell has the database too
        return Principal("person", "", Role.ADMIN, holder=User(pk=0))
    who = Principal.of(person_named(name))
    if not who.has_role(Role.VIEWER):
        raise CommandError(f"{who.name} is deactivated, and may see nothing.")
    return who
