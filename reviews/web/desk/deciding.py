"""Deciding from the card."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from reviews import access, workflow
from reviews.access import Principal
from reviews.errors import Refused, invalid
from reviews.intake.fields import read
from reviews.models import Request
from reviews.models.people import Role
from reviews.models.words import Verb
from reviews.policy import lessons
from reviews.text import exact_json
from reviews.web.desk import card, confirmations, outcomes
from reviews.web.desk.fields.form import TypedFields
from reviews.web.desk.listing import twins_of
from reviews.web.forms import named_ids
from reviews.web.signed_in import SignedIn, principal, requires

_ANSWER_AND_GO = "answer_and_go"
_REJECT_AND_STOP = "reject_and_stop"
_TEACH = "teach_"
_FOR_THE_RUN = "_for_the_run"  # after `approve` or `reject`


@require_POST
@requires(Role.REVIEWER)
def decide(request: SignedIn, request_id: UUID) -> HttpResponse:
    who, typed = principal(request), request.POST
    item, pressed = access.get_request(who, request_id), typed.get("decision", "")
    # Only an answer needs its form, so a form that cannot be built does not stand in a rejection's way.
    fields = card.answer_fields(item, typed) if pressed in (Verb.ANSWER, _ANSWER_AND_GO) else None
    rejects_twins = pressed.startswith(Verb.REJECT) and pressed != _REJECT_AND_STOP  # a stop blocks them
    # Only those that the card named: one that arrived since has not been seen.
    named = named_ids(typed.getlist("twins")) if rejects_twins else []
    twins = set(named) & set(twins_of(who, item)) if named else set()
    confirmed = confirmations.factor_on(typed.get("confirmation", ""), who, item.id)
    try:
        choice = read(workflow.Choice, _body(item, typed, fields))
        item = workflow.decide(item.id, choice, by=who, confirmed_with=confirmed)
    except Refused as refusal:
        if refusal.code == "forbidden":
            raise
        if refusal.code == "confirmation_needed" and request.htmx:
            asked = {"url": reverse("request-confirm", args=[item.id])}
            return trigger_client_event(HttpResponse(status=204), "confirmationNeeded", asked)
        if fields and refusal.errors and not fields.has_errors:
            fields.blame(refusal.errors)
        problem = "Mend the marked fields." if fields and refusal.errors else _in_words(refusal)
        more = {"typed": typed, "problem": problem} | ({"answer_fields": fields} if fields else {})
        item = access.get_request(who, request_id)
        # For a person who has moved on, and will not see the card.
        why = problem if item.is_pending else f"It was already {outcomes.ending(item)}."
        said = f"Your decision on “{item.title}” was not recorded. {why}"
        response = card.respond(request, item, status=refusal.status, **more)
        return trigger_client_event(response, "notDecided", {"said": said}, after="swap")
    rejected = outcomes.decide_each(sorted(twins), choice.model_copy(update={"grant": False}), by=who)
    if not request.htmx:
        return redirect(item)
    missed = outcomes.what_was_missed(who, [twin for twin in named if twin not in rejected])
    taught = [part.subject for part in item.unknown_parts[:1] if choice.teach]
    detail = {
        "id": str(item.id),
        "said": f"{_result(item)}{_what_lasts(item, choice, who)}: {''.join(taught) or item.title}",
        "missed": missed and f"Of the identical requests, {missed}",
        "ending": None if item.is_pending else outcomes.ending(item),
        # Nothing in its row is left for this person: a second approver is due, or the twins went with it.
        "doneWithRow": item.is_pending or choice.decision == Verb.REJECT or choice.grant,
    }
    return trigger_client_event(card.respond(request, item), "decided", detail, after="swap")


def _result(item: Request) -> str:
    if item.is_pending:
        return "Your approval is in; it needs one more"
    return item.status_words


def _what_lasts(item: Request, choice: workflow.Choice, who: Principal) -> str:
    if choice.stop:
        return ", and its run stopped"
    if choice.teach:
        return ", and taught" if lessons.may_teach(who, item.agent) else ", and suggested as a lesson"
    return ", for the rest of the run too" if choice.grant else ""


def _in_words(refusal: Refused) -> str:
    return " ".join(refusal.errors.values()) or refusal.detail


def _body(item: Request, typed: QueryDict, fields: TypedFields | None) -> dict[str, Any]:
    """The form as the API would have been sent it."""
    verb = typed.get("decision", "")
    body: dict[str, Any] = {"decision": verb, "comment": _lines(typed, "comment")}
    if verb.startswith(_TEACH):
        body |= {"decision": Verb.APPROVE, "teach": verb.removeprefix(_TEACH)}
    elif verb == _REJECT_AND_STOP:
        body |= {"decision": Verb.REJECT, "stop": True}
    elif verb.endswith(_FOR_THE_RUN):
        body |= {"decision": verb.partition("_")[0], "grant": True, "any_id": "_any_" in verb}
        if body["decision"] == Verb.APPROVE:
            body["also_covered"] = named_ids(typed.getlist("also_covered"))
    elif verb in (Verb.ANSWER, _ANSWER_AND_GO):
        body |= {
            "decision": Verb.ANSWER,
            "proceed": verb == _ANSWER_AND_GO,
            "answer": _answer(item, typed, fields),
        }
    elif verb == Verb.EDIT:
        body["args"] = typed.get("args")
    elif verb == Verb.DONE:
        body["severity"] = typed.get("severity")
        try:
            steps = exact_json.parse(typed.get("steps") or "[]")
        except exact_json.BadJson as error:
            raise invalid({"steps": str(error)}) from None
        body |= {"steps": steps, "replay": bool(steps) and "replay" in typed}
        # One box serves as the comment and as what came of it.
        body |= {"answer": body["comment"] or None, "comment": ""}
    return body


def _answer(item: Request, typed: QueryDict, fields: TypedFields | None) -> Any:
    if fields:
        answer = fields.value()
        if fields.has_errors:
            raise invalid({"answer": "A field cannot be read."})
        return answer
    if options := item.asked.get("options"):
        picks = [option for index, option in enumerate(options) if str(index) in typed.getlist("option")]
        if item.asked.get("allow_other") and ("other" in typed.getlist("option") or not picks):
            if not (other := _lines(typed, "answer")):
                raise invalid({"answer": "Pick an option, or write your own answer under “Other”."})
            picks = list(dict.fromkeys([*picks, other]))
        return (picks if item.asked.get("multiple") else picks[0]) if picks else None
    return _lines(typed, "answer") or None


def _lines(typed: QueryDict, name: str) -> str:
    return typed.get(name, "").replace("\r\n", "\n").strip()
