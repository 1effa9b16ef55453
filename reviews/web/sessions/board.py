"""Sessions: the board of runs, with those that need the reader first."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from audit.models import iso
from reviews import access
from reviews.access import Principal
from reviews.live.needs_you import Audience
from reviews.models import Request, Run
from reviews.models.people import Role
from reviews.models.runs import RunQuerySet
from reviews.search import indexing
from reviews.search.runs import runs_with
from reviews.search.words import words_wanted
from reviews.web.sessions import live
from reviews.web.sessions.overview import CURRENT_FOR, Overview, overviews
from reviews.web.signed_in import SignedIn, principal

PAGE = 30
_MOST_WAITING_READ = 1000
_SEARCHED_BY_PART = 500  # of the latest runs; the index knows only whole words


class BoardQuery(forms.Form):
    q = forms.CharField(max_length=255, required=False)
    whose = forms.ChoiceField(choices=[("everyone", "everyone")], required=False)
    # An older page begins after the run `before`, which was last active `at` that time.
    before = forms.UUIDField(required=False)
    at = forms.DateTimeField(required=False)


@require_safe
def board(request: SignedIn) -> HttpResponse:
    query = BoardQuery(request.GET)
    if not query.is_valid():
        return render(request, "sessions/board.html", {"query": query}, status=422)
    return _search(request, query) if query.cleaned_data["q"] else _listing(request, query)


def _listing(request: SignedIn, query: BoardQuery) -> HttpResponse:
    who, (whose, before, at) = principal(request), map(query.cleaned_data.get, ("whose", "before", "at"))
    visible = access.runs(who).with_states().with_revisions()
    needing = _needing(who, visible)
    # However busy the agents that everyone shares are, they do not push a person's own off the first page.
    own = visible.filter(agent__owner=who.user, active_at__gt=timezone.now() - CURRENT_FOR)
    first = list(dict.fromkeys([*needing, *own.exclude(reported=Run.State.ENDED).latest_first()[:PAGE]]))
    of_others = access.agents(who).exclude(owner=None).exclude(owner=who.user)
    rest = visible.exclude(id__in=[run.id for run in first])
    if who.sees_all and not whose:
        rest = rest.filter(agent__in=access.agents(who).filter(Q(owner=None) | Q(owner=who.user)))
    if before and at:
        first, rest = [], _older(rest, at, before)
    page = list(rest.latest_first()[: PAGE + 1])
    runs = first + page[:PAGE]

    def context() -> dict[str, Any]:
        last = page[PAGE - 1] if len(page) > PAGE else None
        return {
            "query": query,
            "groups": _groups(overviews(who, runs), needing),
            "older": last and {"before": last.id, "at": iso(last.active_at)},
            "may_switch": who.sees_all and of_others.exists(),
        }

    return live.respond(request, "board", live.version_of(runs, [run.id for run in needing]), context)


def _needing(who: Principal, visible: RunQuerySet) -> list[Run]:
    """The runs that have something on their strip, most urgent first."""
    if not who.has_role(Role.REVIEWER):
        return []
    waiting = Audience(who).waiting().filter(agent__in=access.agents(who)).exclude(session="")
    keys = list(dict.fromkeys(waiting.values_list("agent", "session")[:_MOST_WAITING_READ]))[:PAGE]
    found = visible.filter(session__in=[key[1] for key in keys], agent__in=[key[0] for key in keys])
    by_key = {(run.agent_id, run.session): run for run in found}
    return [by_key[key] for key in keys if key in by_key]


def _older(runs: RunQuerySet, at: datetime, before: UUID) -> RunQuerySet:
    return runs.filter(Q(active_at__lt=at) | Q(id__lt=before), active_at__lte=at)


def _groups(shown: list[Overview], needing: list[Run]) -> list[tuple[str, list[Overview]]]:
    groups: dict[str, list[Overview]] = {"Needs you": [], "Working": [], "Idle or stopped": [], "Earlier": []}
    for each in shown:
        if each.run in needing:
            groups["Needs you"].append(each)
        elif each.state in (Run.State.WORKING, Run.State.WAITING):
            groups["Working"].append(each)
        else:
            groups["Idle or stopped" if each.is_current else "Earlier"].append(each)
    groups["Working"].sort(key=lambda each: each.run.id, reverse=True)  # or every call would shuffle them
    return [group for group in groups.items() if group[1]]


def _search(request: SignedIn, query: BoardQuery) -> HttpResponse:
    who, text = principal(request), query.cleaned_data["q"]
    coverage = None if live.is_refresh(request) else indexing.catch_up()
    correlated = _correlated(who, text)
    ids = [*_named(who, text, correlated), *runs_with(who, words_wanted(text), PAGE + 1)]
    ids = list(dict.fromkeys(ids))
    found = access.runs(who).with_states().with_revisions().in_bulk(ids[:PAGE])
    runs = [found[each] for each in ids if each in found]

    def context() -> dict[str, Any]:
        return {
            "query": query,
            "groups": [("Found", overviews(who, runs))] if runs else [],
            "more_match": len(ids) > PAGE,
            "correlated": correlated,
            "coverage": coverage,
        }

    statuses = [(row.id, row.status) for row in correlated]
    return live.respond(request, "board", live.version_of(runs, statuses), context)


def _correlated(who: Principal, value: str) -> list[Request]:
    ids = access.correlation_ids(who).filter(value=value).order_by("-id").values_list("request", flat=True)
    return list(access.requests(who).for_lists().filter(id__in=list(ids[:PAGE])).order_by("-id"))


def _named(who: Principal, text: str, correlated: list[Request]) -> list[UUID]:
    """The runs of that very name or correlation id, and then recent ones with the text in their name."""
    runs = access.runs(who).latest_first()
    sure = Q(session=text)
    for agent_id, session in {(row.agent_id, row.session) for row in correlated}:
        sure |= Q(agent=agent_id, session=session)
    recent = runs.values_list("id", "session", "project", "branch", "agent__name")[:_SEARCHED_BY_PART]
    alike = [run_id for run_id, *names in recent if text.casefold() in "\n".join(names).casefold()]
    return [*runs.filter(sure).values_list("id", flat=True)[: PAGE + 1], *alike]
