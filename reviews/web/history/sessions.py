"""Recent runs. A session is only a name on requests, so the list is worked out from their indexes."""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from django import forms
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import render

from reviews.models import CorrelationId, Request
from reviews.web.signed_in import SignedIn

PAGE = 30
# One page looks through at most this many requests, so that one enormous run cannot slow it.
REACH = 20_000


@dataclass(frozen=True)
class Run:
    latest: Request
    requests: int
    waiting: int


class Search(forms.Form):
    q = forms.CharField(max_length=255, required=False)
    before = forms.UUIDField(required=False)


def sessions(request: SignedIn) -> HttpResponse:
    search = Search(request.GET)
    if not search.is_valid():
        return render(request, "history/sessions.html", {"search": search}, status=422)
    text, before = search.cleaned_data["q"], search.cleaned_data["before"]
    if text:
        correlated = _correlated(text)
        latest, older = _matching(text, also={row.session for row in correlated}), None
    else:
        correlated = []
        latest, older = _recent(before)
    context = {
        "search": search,
        "runs": _runs(latest[:PAGE]),
        "more_match": len(latest) > PAGE,
        "correlated": correlated,
        "older": older,
    }
    return render(request, "history/sessions.html", context)


def _recent(before: UUID | None) -> tuple[list[Request], UUID | None]:
    """The last request of each session, newest first, and where the next page starts."""
    requests = Request.objects.order_by("-id")
    if before:
        requests = requests.filter(id__lt=before)
    floor = next(iter(requests.values_list("id", flat=True)[REACH : REACH + 1]), None)
    if floor:
        requests = requests.filter(id__gte=floor)
    later = Request.objects.filter(session=OuterRef("session"), id__gt=OuterRef("id"))
    latest = list(requests.for_lists().exclude(session="").filter(~Exists(later))[: PAGE + 1])
    return latest[:PAGE], latest[PAGE - 1].id if len(latest) > PAGE else floor


def _correlated(value: str) -> list[Request]:
    ids = CorrelationId.objects.filter(value=value).order_by("-id").values_list("request", flat=True)
    return list(Request.objects.for_lists().filter(id__in=list(ids[:PAGE])).order_by("-id"))


def _matching(text: str, *, also: set[str]) -> list[Request]:
    """The last request of each session whose name holds the text. The surest matches come first."""
    sure = also | {text}
    names = (
        Request.objects.filter(Q(session__icontains=text) | Q(project__icontains=text))
        .order_by("-session")
        .values_list("session", flat=True)
    )
    newest_first = Request.objects.for_lists().order_by("-id")
    found = (
        newest_first.filter(session=name).first() for name in sure.union(names.distinct()[: PAGE + 1]) if name
    )
    return sorted(filter(None, found), key=lambda row: (row.session in sure, row.id), reverse=True)


def _runs(latest: list[Request]) -> list[Run]:
    sizes = Request.objects.filter(session__in=[row.session for row in latest]).values_list("session")
    size = dict(sizes.annotate(size=Count("*")))
    waiting = Counter(Request.objects.pending().values_list("session", flat=True))
    return [Run(row, size[row.session], waiting[row.session]) for row in latest]
