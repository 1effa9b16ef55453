"""The way of every change on these pages: see its effect, then save, unless someone else was first."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from reviews.errors import Refused
from reviews.models import PolicyVersion
from reviews.policy import describe, groups, learned, store
from reviews.policy.effect import Effect, effect_of
from reviews.policy.schema import Policy
from reviews.web.signed_in import SignedIn, principal


def whole_number(data: QueryDict, name: str) -> int:
    text = data.get(name, "")
    if not (text.isdecimal() and len(text) < 10):
        raise BadRequest(f"{name} must be a whole number.")
    return int(text)


def version_or_404(number: int) -> store.InForce:
    try:
        return store.InForce(number, store.version(number))
    except Refused as refusal:
        raise Http404(refusal.detail) from None


def starting_point(data: QueryDict) -> store.InForce:
    """The version that the admin was looking at."""
    return version_or_404(whole_number(data, "based_on")) if "based_on" in data else store.current()


@dataclass
class Proposal:
    base: store.InForce
    policy: Policy
    note: str

    def __post_init__(self) -> None:
        self.policy = learned.without_overridden(self.policy)

    @cached_property
    def effect(self) -> Effect:
        return effect_of(self.policy, instead_of=self.base.policy)

    @property
    def differences(self) -> list[describe.Difference]:
        return describe.differences(self.base.policy, self.policy)

    @property
    def digest(self) -> str:
        return store.digest(self.policy)

    @property
    def warnings(self) -> list[str]:
        known = groups.shortages(self.base.policy)
        return [warning for warning in groups.shortages(self.policy) if warning not in known]

    def save(self, request: SignedIn) -> HttpResponse | None:
        """None if it must be shown first: it is overtaken, or has an effect that the admin has not seen."""
        if request.POST.get("seen") != self.digest and self.effect.changed:
            return None
        try:
            number = store.save(self.policy, by=principal(request), note=self.note, based_on=self.base.number)
        except Refused:
            return None
        saved = number != self.base.number
        messages.success(request, f"{self.note}. This is version {number}." if saved else "Nothing changed.")
        return redirect("/policy")


def preview(request: SignedIn, proposal: Proposal | None, problems: list[str]) -> HttpResponse:
    """What htmx puts beside a form while it is being filled in."""
    return render(request, "policy/_preview.html", {"proposal": proposal, "problems": problems})


def conflict(base: store.InForce, now: store.InForce) -> dict[str, Any] | None:
    """What others saved while the admin was typing."""
    if now.number == base.number:
        return None
    since = PolicyVersion.objects.filter(number__gt=base.number)
    authors = sorted(set(since.values_list("author", flat=True)))
    return {"authors": authors, "differences": describe.differences(base.policy, now.policy)}
