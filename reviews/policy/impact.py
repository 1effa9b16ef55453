"""What a change of policy would have done to the calls of the last 30 days."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import models
from django.db.models import F, TextField, When
from django.db.models.functions import Length
from django.db.models.lookups import LessThanOrEqual
from django.utils import timezone

from reviews.models import Agent, Request
from reviews.models.request_queries import RequestQuerySet
from reviews.models.requests import LARGE
from reviews.models.words import Kind, Status, Verdict
from reviews.policy import budgets, store
from reviews.policy.calls import call_of, read_afresh
from reviews.triage import Call, Case, Treatment
from reviews.triage.schema import Policy, Rule
from reviews.triage.words import LETS_THROUGH, WAITS, Pattern

WINDOW = timedelta(days=30)
MOST_CALLS = 50_000
MOST_SECONDS = 3.0
MOST_EXAMPLES = 10
_PAGE = 500


class Example(NamedTuple):
    path: str
    title: str
    before: str
    after: str
    objection: str  # what a person held against it, if anything


@dataclass
class PolicyImpact:
    """Beside the policy that it replaces. Holds, grants and spot checks are left out of both."""

    looked_at: int = 0
    complete: bool = True  # false when there were too many, and only the newest were looked at
    changed: int = 0
    fewer_reviews: int = 0  # waited for a person, and would go through
    more_reviews: int = 0
    blocked: int = 0
    unblocked: int = 0
    objected: int = 0  # would newly go through, though a person rejected or edited it or wanted a review
    objections: list[Example] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    @property
    def otherwise(self) -> int:
        return self.changed - self.fewer_reviews - self.more_reviews - self.blocked - self.unblocked

    def count(self, example: Example) -> None:
        was_through, is_through = example.before in LETS_THROUGH, example.after in LETS_THROUGH
        self.changed += 1
        self.fewer_reviews += example.before in WAITS and is_through
        self.more_reviews += was_through and example.after in WAITS
        self.blocked += example.after == Pattern.BLOCK
        self.unblocked += example.before == Pattern.BLOCK
        objected = bool(example.objection) and is_through and not was_through
        self.objected += objected
        listed = self.objections if objected else self.examples
        if len(listed) < MOST_EXAMPLES:
            listed.append(example)


class _Weighed(NamedTuple):
    """A past call that the two policies may treat differently."""

    id: Any
    title: str
    objection: str
    session: str
    at: datetime
    old: Case
    new: Case


def impact_of(
    policy: Policy, *, instead_of: Policy | None = None, among: RequestQuerySet | None = None
) -> PolicyImpact:
    """`instead_of` is the policy in force, and `among` is all requests, unless given."""
    baseline = instead_of or store.current().policy
    policies = (baseline, policy)
    reads_args = any(
        each.learned or each.inspection.own_checks or any(map(_reads_args, each.rules)) for each in policies
    )
    # What was found when a call came still holds, unless the admins' own tools or programs differ.
    inspects_afresh = len({(each.inspection.tools, each.inspection.programs) for each in policies}) > 1
    impact, deadline = PolicyImpact(), time.monotonic() + MOST_SECONDS
    weighed = []
    for row in _recent_actions(Request.objects.all() if among is None else among):
        if impact.looked_at >= MOST_CALLS or time.monotonic() > deadline:
            impact.complete = False
            break
        impact.looked_at += 1
        call = _call(row, needs_content=reads_args or inspects_afresh)
        old, new = (Case(each, read_afresh(each, call) if inspects_afresh else call) for each in policies)
        has_budgets = old.by_policy.budgets or new.by_policy.budgets
        if has_budgets or _outcome(old.by_policy) != _outcome(new.by_policy):
            weighed.append(
                _Weighed(row.id, row.title, _objection(row), row.session, row.created_at, old, new)
            )
    for example in reversed(list(_treated_otherwise(reversed(weighed)))):
        impact.count(example)
    return impact


def _treated_otherwise(oldest_first: Iterable[_Weighed]) -> Iterator[Example]:
    """In this order, because each call uses up some of a budget."""
    old, new = budgets.Replay(), budgets.Replay()
    for each in oldest_first:
        before, after = old.treat(each.old, each.session, each.at), new.treat(each.new, each.session, each.at)
        if _outcome(before) != _outcome(after):
            yield Example(f"/requests/{each.id}", each.title, before.pattern, after.pattern, each.objection)


def _reads_args(rule: Rule) -> bool:
    return bool(rule.when or rule.project or rule.only_args is not None or (rule.budget and rule.budget.sum))


def _outcome(treatment: Treatment) -> tuple[object, ...]:
    return treatment.pattern, treatment.group, treatment.approvals, treatment.confirm, treatment.not_owner


def _objection(row: Any) -> str:
    if row.status == Status.REJECTED or (row.status == Status.ANSWERED and not row.proceed):
        return "rejected"
    if row.status == Status.CHANGES_REQUESTED:
        return "sent back for changes"
    if row.status == Status.EDITED:
        return "edited"
    return "needed review" if row.feedback == Verdict.NEEDED_REVIEW else ""


def _call(row: Any, *, needs_content: bool) -> Call:
    columns = ["inspection_json"] * bool(row.effects) + ["args_json", "asked_json"] * needs_content
    given = {name: getattr(row, name) for name in ("tool", "risk", "capability", "require_human")}
    agent = Agent(name=row.agent__name, owner_id=row.agent__owner)
    return call_of(Request(agent=agent, **given, **{column: _content(row, column) for column in columns}))


def _content(row: Any, column: str) -> str:
    text = getattr(row, f"short_{column}")
    if text is None:
        text = Request.objects.filter(id=row.id).values_list(column, flat=True).first()
    return text or ""


def _recent_actions(among: RequestQuerySet) -> Iterator[Any]:
    """Newest first. Ids are in time order and indexed, so the walk ends at the first page that is all old."""
    since = timezone.now() - WINDOW
    short = {  # longer contents are fetched one by one, so that a page stays small
        f"short_{column}": models.Case(
            When(LessThanOrEqual(Length(column), LARGE), then=F(column)), output_field=TextField()
        )
        for column in ("args_json", "asked_json", "inspection_json")
    }
    columns = ["id", "created_at", "erased_at", "agent__name", "agent__owner", "tool", "risk", "capability"]
    columns += ["require_human", "status", "proceed", "feedback", "title", "session", "effects", *short]
    older = actions = among.filter(kind=Kind.ACTION).annotate(**short)
    while True:
        page: list[Any] = list(older.order_by("-id").values_list(*columns, named=True)[:_PAGE])
        recent = [row for row in page if row.created_at >= since]
        yield from (row for row in recent if row.erased_at is None)
        if not recent or len(page) < _PAGE:
            return
        older = actions.filter(id__lt=page[-1].id)
