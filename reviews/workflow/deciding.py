"""What people do to requests."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.utils import timezone

from audit import trail
from audit.trail import Actor
from audit.writing import write_transaction
from reviews.errors import Refused
from reviews.live import hints
from reviews.models import Request, SecretText
from reviews.models.people import Role, has_role
from reviews.models.words import Kind, Status, Verb, Verdict
from reviews.policy import store
from reviews.text import exact_json
from reviews.text.masking import Masker
from reviews.text.sealing import seal
from reviews.workflow import events
from reviews.workflow.bodies import Choice, Step
from reviews.workflow.closing import (
    SECRET_LIFETIME,
    already_decided,
    close,
    expire_if_overdue,
    find,
    pass_on_spot_checks,
    record_decisions,
)
from reviews.workflow.vetting import obstacle, vetted

_STATUS_AFTER = {
    Verb.APPROVE: Status.APPROVED,
    Verb.EDIT: Status.EDITED,
    Verb.ANSWER: Status.ANSWERED,
    Verb.REJECT: Status.REJECTED,
    Verb.DONE: Status.DONE,
}


def decide(request_id: UUID | str, choice: Choice, *, by: User, bulk: bool = False) -> Request:
    """The first decision wins; one that comes later, or past the deadline, is refused."""
    request = find(request_id)
    if refusal := obstacle(by, request):
        raise refusal
    if not request.is_pending:
        raise already_decided(request)
    choice = vetted(request, choice)
    with write_transaction():
        request = find(request_id, agent=request.agent)  # someone may have come first in the meantime
        expire_if_overdue(request)
        if request.is_pending:
            _apply(request, choice, Actor.person(by), bulk)
            return request
    # Raised outside the transaction, so that an expiry found here is kept.
    raise already_decided(request)


def _apply(request: Request, choice: Choice, by: Actor, bulk: bool) -> None:
    verb = choice.decision
    if verb == Verb.APPROVE and request.first_approver == by.name:
        raise Refused("already_approved", "You have approved this already. It needs a second person.")
    reply = _reply(request, choice)
    masker = Masker(request.proposed_args, request.asked.get("context"), choice.args, reply)
    actions = _human_actions(choice, reply, masker)
    acts = [request.event(events.HUMAN_ACTION, by=by, data=action) for action in actions]

    if verb == Verb.APPROVE and request.approvals_needed > 1 and not request.first_approver:
        request.first_approver = by.name
        request.save(update_fields=["first_approver"])
        record_decisions([request], by=by, verb=verb.value, bulk=bulk)
        trail.append(acts)
        hints.changed()
        return

    proceed = verb in (Verb.APPROVE, Verb.EDIT) or (choice.proceed and request.kind == Kind.ACTION)
    close(
        [request],
        _STATUS_AFTER[verb],
        by=by,
        verb=verb.value,
        bulk=bulk,
        after=acts,
        proceed=proceed,
        decided_by=by.name,
        claim_by=timezone.now() + timedelta(seconds=request.claim_within) if proceed else None,
        reply_json=exact_json.dumps(reply) if reply else "",
        edited_args_json="" if choice.args is None else exact_json.dumps(choice.args),
    )
    if any(step.secret for step in choice.steps):
        texts = exact_json.dumps([step.text if step.secret else None for step in choice.steps])
        SecretText.objects.create(
            request=request, sealed=seal(texts), erase_at=timezone.now() + SECRET_LIFETIME
        )
    if request.learned and verb in (Verb.REJECT, Verb.EDIT):
        store.suspend(request.learned, because=f"{by.name} {request.status} a spot check of {request.tool}")
    elif verb == Verb.DONE or bulk:  # neither says that the call was fine to let through
        pass_on_spot_checks([request])


def _reply(request: Request, choice: Choice) -> dict[str, Any]:
    """What is stored of the person's words. Secret text is left out, also where a comment repeats it."""
    typed = Masker({"secret": [step.text for step in choice.steps if step.secret]})
    reply: dict[str, Any] = {}
    if choice.comment.strip():
        reply["comment"] = choice.comment
    if choice.answer is not None:
        reply["answer"] = choice.answer
    if typed.found_secrets:
        reply = typed.value(reply)
    if choice.decision == Verb.DONE and request.kind == Kind.HANDOFF:
        reply |= {"steps": [_stored_step(step) for step in choice.steps], "replay": choice.replay}
    return reply


def _stored_step(step: Step) -> dict[str, Any]:
    return step.model_dump(mode="json", exclude_defaults=True, exclude={"text"} if step.secret else None)


def _human_actions(choice: Choice, reply: dict[str, Any], masker: Masker) -> list[dict[str, Any]]:
    shown = masker.value(reply)
    comment = {"comment": shown["comment"]} if "comment" in shown else {}
    if steps := shown.get("steps"):
        return [{"action_type": step.pop("type"), **step} for step in steps]
    action = {"action_type": choice.decision.value, **comment}
    if (answer := shown.get("answer")) is not None:
        action["text"] = (answer if isinstance(answer, str) else exact_json.dumps(answer))[:10_000]
    return [action]


def give_feedback(request_id: UUID | str, verdict: Verdict | str, *, by: User) -> Request:
    """A verdict on something that went through by itself. A later one replaces it."""
    if not has_role(by, Role.REVIEWER):
        raise Refused("forbidden", "Feedback needs the reviewer role. An admin can give it to you.")
    with write_transaction():
        request = find(request_id)
        if request.status != Status.AUTO_APPROVED:
            detail = f"Feedback is for what went through by itself; this request is {request.status}."
            raise Refused("wrong_pattern", detail)
        if request.feedback != verdict:
            request.feedback, request.feedback_at = Verdict(verdict).value, timezone.now()
            request.save(update_fields=["feedback", "feedback_at"])
            data = {"verdict": request.feedback}
            trail.append([request.event(events.FEEDBACK, by=Actor.person(by), data=data)])
            if request.learned and verdict == Verdict.NEEDED_REVIEW:
                store.suspend(
                    request.learned, because=f"{by.username} said that {request.tool} needed review"
                )
                hints.changed()
    return request


def reveal(request_id: UUID | str, *, by: User) -> Request:
    """Put on record that this person is about to see the request's secrets."""
    request = find(request_id)
    if refusal := obstacle(by, request):
        raise refusal
    trail.append([request.event(events.REVEALED, by=Actor.person(by), data={"tool": request.tool or None})])
    return request
