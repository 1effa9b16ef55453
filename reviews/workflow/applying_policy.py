"""Applying the policy in force to a drafted request."""

import random
from datetime import datetime, timedelta

from audit.db import rows
from reviews.intake.bodies import Submission
from reviews.models import Hold, OwedSpotCheck, Request
from reviews.models.words import LETS_THROUGH, Kind, Pattern, Status, Verb
from reviews.policy import store
from reviews.policy.calls import call_of
from reviews.policy.triage import Treatment, triage

_draws = random.SystemRandom()  # an agent must not be able to foresee a spot check
_FORCED = -1.0


class PolicyInForce:
    """Reads the policy and the holds once, for all the requests of one transaction."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._version, self._policy = (in_force := store.current()).number, in_force.policy
        self._held = {hold.agent_id for hold in rows.select(Hold, "")}
        self._checked_now: set[tuple[int, str, str]] = set()

    def treat(self, request: Request, sent: Submission, *, block_because: str = "") -> None:
        request.created_at = self._now
        request.policy_version = self._version
        request.claim_within = int(self._policy.claim_within)
        timeout = self._policy.timeout
        if block_because:
            request.pattern, request.why, request.basis = Pattern.BLOCK.value, block_because, "agent:blocked"
        elif request.kind == Kind.ACTION:
            treatment = self._triage(request)
            request.pattern, request.why, request.basis = treatment.pattern, treatment.why, treatment.basis
            request.learned, request.spot_check = treatment.learned, treatment.spot_check
            request.group, request.approvals_needed = treatment.group, treatment.approvals
            timeout = treatment.timeout
        elif request.kind == Kind.QUESTION:
            request.pattern, request.why = Pattern.QUESTION.value, "the agent asked a question"
        else:
            request.pattern, request.why = Pattern.REVIEW.value, "only a person may get past this blocker"

        if request.pattern in LETS_THROUGH:
            request.status, request.proceed, request.decided_at = Status.AUTO_APPROVED.value, True, self._now
            request.claim_by = self._now + timedelta(seconds=request.claim_within)
        elif request.pattern == Pattern.BLOCK:
            request.status, request.decided_at = Status.BLOCKED.value, self._now
        else:
            request.expires_at = self._now + timedelta(seconds=sent.timeout or timeout)
            request.offered = " ".join(_offer(request, sent.allowed))

    def _triage(self, request: Request) -> Treatment:
        on_hold = None in self._held or request.agent_id in self._held
        call = call_of(request, request.proposed_args, on_hold=on_hold)
        treatment = triage(self._policy, call, draw=_draws.random())
        if not treatment.learned:
            return treatment
        this_call = (request.agent_id, request.session, request.fingerprint)
        if not treatment.spot_check and (
            this_call in self._checked_now or _was_spot_checked(request) or _take_over(treatment.learned)
        ):
            treatment = triage(self._policy, call, draw=_FORCED)
        if treatment.spot_check:
            self._checked_now.add(this_call)
        return treatment


def _was_spot_checked(request: Request) -> bool:
    """Asking again must not dodge a spot check."""
    same = Request.objects.filter(fingerprint=request.fingerprint, spot_check=True)
    return same.filter(agent=request.agent, session=request.session).exists()


def _take_over(learned: str) -> bool:
    owed = OwedSpotCheck.objects.filter(learned=learned).first()
    return bool(owed and owed.delete())


def _offer(request: Request, allowed: list[Verb] | None) -> list[Verb]:
    if request.kind == Kind.HANDOFF:
        return [Verb.DONE, Verb.REJECT]
    if request.pattern == Pattern.QUESTION:
        return [Verb.ANSWER, Verb.REJECT]
    verbs = [Verb.APPROVE, Verb.EDIT, Verb.REJECT, Verb.DONE]
    if request.capability == "captcha":
        verbs = [Verb.DONE, Verb.REJECT]
    elif request.approvals_needed > 1:
        verbs.remove(Verb.EDIT)
    return [verb for verb in verbs if allowed is None or verb in (*allowed, Verb.APPROVE, Verb.REJECT)]
