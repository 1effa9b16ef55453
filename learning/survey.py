"""What the evidence supports now. This is the slow part of a run; it only reads, so a child can do it."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max, Q
from django.utils import timezone

from learning import drafts, evidence
from learning.core.judgements import MAX_AGE
from learning.core.learner import Assessment, assess
from learning.core.proposals import History, Standing, interruptions_saved
from learning.core.selectors import agreed_repairs
from learning.drafts import Draft
from learning.models import State, Suggestion, Type
from reviews.policy import store
from reviews.triage.schema import Learned, Policy

MOST_STANDINGS = 50


@dataclass(frozen=True)
class Baseline:
    """What the learner's answer rests on besides evidence. If it has moved, the answer is out of date."""

    version: int
    policy: Policy
    waiting: dict[str, Learned]
    turned_down: dict[str, datetime]
    settled_selectors: dict[str, datetime]


@dataclass(frozen=True)
class Survey:
    drafts: list[Draft]
    standings: list[Standing]  # those nearest to the bar, nearest first
    agents_by_element: dict[tuple[str, str], set[str]]  # who needed a repair, by site and name


def read_baseline(now: datetime) -> Baseline:
    version, policy = store.current()
    waiting = Suggestion.objects.filter(type=Type.POLICY, state=State.OPEN)
    settled = Suggestion.objects.filter(settled_at__gte=now - MAX_AGE)

    def last_settled(**which: object) -> dict[str, datetime]:
        return dict(settled.filter(**which).values_list("subject").annotate(Max("settled_at")))

    return Baseline(
        version,
        policy,
        waiting={each.subject: each.offer for each in waiting},
        turned_down=last_settled(type=Type.POLICY, state__in=[State.DISMISSED, State.UNDONE]),
        settled_selectors=last_settled(type=Type.UI_REF_UPDATE),
    )


def assessment(baseline: Baseline, scope: Q | None = None) -> Assessment:
    now = timezone.now()
    judgements = evidence.judgements(now, scope)
    oldest = min((judgement.policy_version for judgement in judgements), default=baseline.version)
    versions = {number: store.version(number) for number in range(oldest, baseline.version)}
    return assess(baseline.policy, judgements, History(now, versions, baseline.waiting, baseline.turned_down))


def take(baseline: Baseline, now: datetime) -> Survey:
    repairs, assessed, policy = evidence.repairs(now), assessment(baseline), baseline.policy
    found = [
        drafts.of_proposal(
            each,
            saves=interruptions_saved(policy, each.change, assessed.judgements),
            reaches=evidence.reached_by(each.change.level, now) if each.change.level else {},
            applies_itself=each.applies_itself(policy),
        )
        for each in assessed.proposals
    ]
    found += [
        drafts.of_repairs(agreed, applies_itself=policy.learner.auto_apply == "all")
        for agreed in agreed_repairs(repairs, baseline.settled_selectors)
    ]
    agents: dict[tuple[str, str], set[str]] = {}
    for repair in repairs:
        agents.setdefault((repair.site, repair.name), set()).add(repair.agent)
    nearest = sorted(assessed.standings, key=lambda each: -each.approvals / each.needed if each.needed else 1)
    return Survey(found, nearest[:MOST_STANDINGS], agents)
