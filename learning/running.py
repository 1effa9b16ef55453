"""A run of the learner: bring the suggestions into line with the evidence."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from uuid import UUID

from django.utils import timezone
from uuid_utils.compat import uuid7

from audit.db.writing import write_transaction
from audit.trail import event_type, record
from learning import accepting, drafts, evidence, survey
from learning.accepting import LEARNER
from learning.core.proposals import Standing, interruptions_saved, is_same_offer
from learning.core.selectors import Repair, agreed_repairs
from learning.drafts import Draft
from learning.models import Progress, State, Suggestion, Type
from learning.representation import for_trail
from reviews.errors import Refused
from reviews.models import Agent

SUGGESTED = event_type("learning.suggested", "Suggestion made")
MOST_STANDINGS = 50
_ATTEMPTS = 3
_KEPT_CURRENT = ("reason", "warning", "evidence_json", "scope_json")


@dataclass
class Report:
    new: int = 0
    applied: int = 0
    stale: int = 0
    open: int = 0


def learn() -> Report:
    report = Report()
    if due := _refresh(report):
        for suggestion_id in due:
            with suppress(Refused):  # the one before may have spent its evidence
                accepting.accept(str(suggestion_id), by=LEARNER)
                report.applied += 1
        _refresh(report)
    report.open = Suggestion.objects.filter(state=State.OPEN).count()
    return report


def _refresh(report: Report) -> list[UUID]:
    """Returns the suggestions that `auto_apply` covers. The thinking is done before the lock is taken."""
    for _ in range(_ATTEMPTS):
        now = timezone.now()
        memory, repairs = survey.recall(now), evidence.repairs(now)
        assessment, policy = survey.assessment(memory), memory.policy
        found = [
            drafts.of_proposal(
                each,
                saves=interruptions_saved(policy, each.change, assessment.verdicts),
                reaches=evidence.reached_by(each.change.level, now) if each.change.level else {},
                applies_itself=each.applies_itself(policy),
            )
            for each in assessment.proposals
        ]
        found += [
            drafts.of_repairs(agreed, applies_itself=policy.learner.auto_apply == "all")
            for agreed in agreed_repairs(repairs, memory.settled_selectors)
        ]
        with write_transaction():
            if survey.recall(now) == memory:
                _store_standings(assessment.standings)
                return _store(_not_yet_known(found, repairs), report)
    raise Refused("conflict", "The policy kept changing while the learner read it. Try again.")


def _not_yet_known(found: list[Draft], repairs: list[Repair]) -> list[Draft]:
    """An accepted selector is not suggested again; it is passed on to each agent that needs it."""
    known = Suggestion.objects.filter(type=Type.UI_REF_UPDATE, state=State.ACCEPTED)
    for accepted in known:
        element = accepted.site, accepted.scope["name"]
        _concern(accepted, {repair.agent for repair in repairs if (repair.site, repair.name) == element})
    subjects = {accepted.subject for accepted in known}
    return [draft for draft in found if draft.suggestion.subject not in subjects]


def _store(found: list[Draft], report: Report) -> list[UUID]:
    waiting = {each.subject: each for each in Suggestion.objects.filter(state=State.OPEN)}
    offers = {draft.suggestion.subject: draft.suggestion for draft in found}
    for subject, suggestion in list(waiting.items()):
        if subject not in offers or not _offers_the_same(suggestion, offers[subject]):
            accepting.mark_stale(waiting.pop(subject))
            report.stale += 1
    # The API lists the newest first, so those that save most are made last.
    for draft in sorted(found, key=lambda draft: draft.suggestion.saves):
        suggestion = draft.suggestion
        if same := waiting.get(suggestion.subject):
            suggestion.id, suggestion.created_at = same.id, same.created_at
            latest = {field: getattr(suggestion, field) for field in _KEPT_CURRENT}
            Suggestion.objects.filter(id=same.id).exclude(**latest).update(**latest)
        else:
            suggestion.id = uuid7()
            suggestion.save(force_insert=True)
            record(SUGGESTED, by=LEARNER, **for_trail(suggestion))
            report.new += 1
        _concern(same or suggestion, draft.agents)
    return [draft.suggestion.id for draft in found if draft.applies_itself]


def _offers_the_same(stored: Suggestion, fresh: Suggestion) -> bool:
    if stored.type == Type.POLICY:
        return is_same_offer(stored.offer, fresh.offer)
    return (stored.was, stored.scope_json) == (fresh.was, fresh.scope_json)


def _concern(suggestion: Suggestion, names: set[str]) -> None:
    suggestion.agents.add(*Agent.objects.filter(name__in=names))


def _store_standings(standings: list[Standing]) -> None:
    nearest = sorted(standings, key=lambda each: -each.approvals / each.needed if each.needed else 1)
    Progress.objects.all().delete()
    Progress.objects.bulk_create(Progress(**asdict(each)) for each in nearest[:MOST_STANDINGS])
