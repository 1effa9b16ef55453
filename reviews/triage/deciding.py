"""What a call gets: the policy's treatment, and then what the state of its run makes of that."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from uuid import UUID

from reviews.inspection import Effect, Finding
from reviews.text.masking import Masker
from reviews.triage import budgets
from reviews.triage.calls import Call
from reviews.triage.clauses import compiled
from reviews.triage.grant_terms import GrantTerms, terms_for
from reviews.triage.schema import Budget, Policy
from reviews.triage.treatments import STOPPED, Treatment
from reviews.triage.weighing import weigh
from reviews.triage.words import LETS_THROUGH


@dataclass(frozen=True)
class Precedent:
    """What a person's decision on an earlier call has settled for the run."""

    id: UUID
    giver: str
    terms: GrantTerms | None = None  # of the calls that they allowed
    rejected: str = ""  # or the identity of the call that they rejected
    for_the_run: bool = False  # they do not want to be asked about that one again
    comment: str = ""
    group: str = ""  # whose it was to decide


@dataclass(frozen=True)
class AskedToRevise:
    """A person wanted changes to the version before this call."""

    by: str
    group: str = ""  # whose it was to decide


@dataclass(frozen=True)
class RunState:
    """All beside the policy that bears on a call. By default, nothing does."""

    stopped_by: str = ""
    on_hold: bool = False
    has_read_secret: bool = False
    revision: AskedToRevise | None = None
    precedents: tuple[Precedent, ...] = ()
    spent: Mapping[tuple[str, Budget], budgets.Spent] = field(default_factory=dict)
    draw: float = 1  # a random number from 0 up to 1
    was_spot_checked: bool = False  # this very call, earlier in the run
    owes_spot_check: bool = False  # one of the learned change that covers it ended with no verdict


@dataclass
class Case:
    """One call under one policy. The slow part of deciding needs no state, and so no lock."""

    policy: Policy
    call: Call
    masker: Masker | None = None  # for the sentence of a grant. Without it none is offered, or applies

    def __post_init__(self) -> None:
        self.by_policy = weigh(self.policy, self.call)
        self._terms = self._terms_under(self.by_policy)

    def decide(self, run: RunState) -> Treatment:
        treatment = self.by_policy
        if run.stopped_by:
            return replace(stopped(run.stopped_by), risk=treatment.risk)
        if treatment.pattern == "block":
            return treatment
        rejections = [each for each in run.precedents if each.rejected == self.call.identity]
        if refusal := next((each for each in rejections if each.for_the_run), None):
            why = f"{refusal.giver} refused this call for the rest of the run"
            return Treatment(
                "block", why, "grant", risk=treatment.risk, message=refusal.comment, grant=refusal.id
            )
        if run.revision:
            why = f"{run.revision.by} asked for changes, and this is the next version"
            group = treatment.group or run.revision.group
            return replace(treatment.at_least("review", "revision", why), group=group)
        if run.on_hold:
            return treatment.at_least("review", "hold", "the agent is on hold")
        if run.has_read_secret and self._sending:
            treatment = _after_a_secret(treatment)
            terms = self._terms_under(treatment, *self._sending)
        else:
            terms = self._terms
        if treatment.pattern not in LETS_THROUGH:
            return _granted(treatment, terms, () if rejections else run.precedents) if terms else treatment
        if rejections:
            why = f"{rejections[0].giver} rejected the same call in this session within the last hour"
            return replace(treatment.at_least("review", "rejected", why), group=rejections[0].group)
        return self._spot_checked(treatment, run) or self._within_budgets(treatment, run)

    @cached_property
    def _sending(self) -> list[Finding]:
        return [each for each in self.call.findings if each.sends or each.effect == Effect.PUBLISH]

    def _terms_under(self, treatment: Treatment, *also: Finding) -> GrantTerms | None:
        return terms_for(self.policy, self.call, treatment, self.masker, also) if self.masker else None

    def _spot_checked(self, treatment: Treatment, run: RunState) -> Treatment | None:
        """A call that was checked once is checked again, or sending it anew would dodge the check."""
        is_due = run.draw < self.policy.learner.spot_check or run.was_spot_checked
        if not treatment.learned or not (is_due or run.owes_spot_check):
            return None
        why = f"spot check of the {treatment.why}"
        checked = replace(treatment, pattern="review", why=why, spot_check=True, budgets=())
        return replace(checked, settles_owed_check=not is_due)

    def _within_budgets(self, treatment: Treatment, run: RunState) -> Treatment:
        for each in treatment.budgets:
            if why := budgets.objection(*each, self.call.args, run.spent.get(each, budgets.Spent())):
                # Or spending the budget would be a way round those who decide the rest.
                behind = compiled(self.policy).first_review(self.call, treatment.risk)
                return treatment.at_least("review", "budget", why).decided_as(behind or treatment)
        return treatment


def stopped(by: str) -> Treatment:
    return Treatment("block", f"{by} stopped this run", STOPPED)


def _after_a_secret(treatment: Treatment) -> Treatment:
    """No grant from before the secret was read covers it, since this changes the basis."""
    why = "this run has read credentials, and this call sends something out"
    held = treatment.at_least("review", "secret", why)
    said = held.why if held.why == why else f"{held.why}; {why}"
    return replace(held, why=said, basis="floor:secret", has_floor=treatment.has_floor)


def _granted(treatment: Treatment, terms: GrantTerms, precedents: tuple[Precedent, ...]) -> Treatment:
    for each in precedents:
        if each.terms and each.terms.covers(terms):
            why = f"{each.giver} allowed such calls for the rest of the run"
            return replace(treatment, pattern="auto", why=why, basis="grant", grant=each.id)
    return replace(treatment, offer=terms.dumps())


def triage(policy: Policy, call: Call, run: RunState | None = None) -> Treatment:
    return Case(policy, call).decide(run or RunState())
