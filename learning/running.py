"""A run of the learner: bring the suggestions into line with the evidence."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from uuid import UUID

from django.utils import timezone
from uuid_utils.compat import uuid7

from audit import trail
from audit.db.writing import write_transaction
from audit.models import Entry
from audit.trail import event_type
from learning import accepting, child, survey
from learning.accepting import LEARNER
from learning.core.proposals import is_same_offer
from learning.drafts import Draft
from learning.models import Progress, State, Suggestion, Type
from reviews.errors import Refused
from reviews.models import Agent
from reviews.policy.store import POLICY_CHANGED

SUGGESTED = event_type("learning.suggested", "Suggestion made")
_ATTEMPTS = 3
_KEPT_CURRENT = ("reason", "warning", "evidence_json", "scope_json")
_OVERTAKING = [
    kind.name
    for kind in (
        POLICY_CHANGED,
        SUGGESTED,
        accepting.ARTIFACT,
        accepting.DISMISSED,
        accepting.UNDONE,
        accepting.WENT_STALE,
    )
]


@dataclass
class Report:
    new: int = 0
    applied: int = 0
    stale: int = 0
    open: int = 0


def learn(*, is_awaited: bool = False) -> Report:
    report = Report()
    if due := _refresh(report, is_awaited=is_awaited):
        for suggestion_id in due:
            with suppress(Refused):  # the one before may have spent its evidence
                accepting.accept(str(suggestion_id), by=LEARNER)
                report.applied += 1
        _refresh(report, is_awaited=is_awaited)
    report.open = Suggestion.objects.filter(state=State.OPEN).count()
    return report


class _Overtaken(Exception):
    """Somebody else has changed the policy or a suggestion since the run began."""


class _Turns:
    """A run takes the write lock for one change at a time, so that a decision never waits for all of them."""

    def __init__(self) -> None:
        self._seen, _ = trail.head()

    @contextmanager
    def take(self) -> Iterator[None]:
        with write_transaction():
            if Entry.objects.filter(type__in=_OVERTAKING, seq__gt=self._seen).exists():
                raise _Overtaken
            yield
            self._seen, _ = trail.head()


def _refresh(report: Report, *, is_awaited: bool) -> list[UUID]:
    """Returns the suggestions that `auto_apply` covers."""
    for _ in range(_ATTEMPTS):
        turns, now = _Turns(), timezone.now()
        found = child.call(partial(survey.take, survey.read_baseline(now), now), is_awaited=is_awaited)
        with suppress(_Overtaken):
            progress = [Progress(**asdict(each)) for each in found.standings]
            with turns.take():
                Progress.objects.all().delete()
                Progress.objects.bulk_create(progress)
            return _store(_not_yet_known(found, turns), turns, report)
    raise Refused("conflict", "The policy kept changing while the learner read it. Try again.")


def _not_yet_known(found: survey.Survey, turns: _Turns) -> list[Draft]:
    """The drafts that are not in force already.

    An accepted selector is not suggested again; it is passed on to each agent that needs it.
    """
    known = Suggestion.objects.filter(type=Type.UI_REF_UPDATE, state=State.ACCEPTED).prefetch_related(
        "agents"
    )
    for accepted in known:
        names = found.agents_by_element.get((accepted.site, accepted.scope["name"]), set())
        if names - _agents_of(accepted):
            with turns.take():
                _add_agents(accepted, names)
    subjects = {accepted.subject for accepted in known}
    return [draft for draft in found.drafts if draft.suggestion.subject not in subjects]


def _store(found: list[Draft], turns: _Turns, report: Report) -> list[UUID]:
    waiting = {
        each.subject: each for each in Suggestion.objects.filter(state=State.OPEN).prefetch_related("agents")
    }
    offers = {draft.suggestion.subject: draft.suggestion for draft in found}
    for subject, suggestion in list(waiting.items()):
        if subject not in offers or not _offers_the_same(suggestion, offers[subject]):
            with turns.take():
                accepting.mark_stale(waiting.pop(subject))
            report.stale += 1
    # The API lists the newest first, so those that save most are made last.
    for draft in sorted(found, key=lambda draft: draft.suggestion.saves):
        suggestion = draft.suggestion
        if same := waiting.get(suggestion.subject):
            suggestion.id = same.id
            _keep_current(same, draft, turns)
            continue
        suggestion.id = uuid7()
        with turns.take():
            suggestion.save(force_insert=True)
            accepting.record(SUGGESTED, suggestion, by=LEARNER)
            _add_agents(suggestion, draft.agents)
        report.new += 1
    return [draft.suggestion.id for draft in found if draft.applies_itself]


def _keep_current(stored: Suggestion, draft: Draft, turns: _Turns) -> None:
    latest = {field: getattr(draft.suggestion, field) for field in _KEPT_CURRENT}
    newcomers = draft.agents - _agents_of(stored)
    if newcomers or any(getattr(stored, field) != value for field, value in latest.items()):
        with turns.take():
            Suggestion.objects.filter(id=stored.id).update(**latest)
            _add_agents(stored, newcomers)


def _offers_the_same(stored: Suggestion, fresh: Suggestion) -> bool:
    if stored.type == Type.POLICY:
        return is_same_offer(stored.offer, fresh.offer)
    return (stored.was, stored.scope_json) == (fresh.was, fresh.scope_json)


def _add_agents(suggestion: Suggestion, names: set[str]) -> None:
    suggestion.agents.add(*Agent.objects.filter(name__in=names))


def _agents_of(suggestion: Suggestion) -> set[str]:
    return {agent.name for agent in suggestion.agents.all()}
