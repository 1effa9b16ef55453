"""Whether a person may make this decision, and whether it fits the request."""

from typing import Any

from django.contrib.auth.models import User

from reviews.errors import Refused, invalid
from reviews.models import Request
from reviews.models.people import Role, has_role
from reviews.models.words import Kind, Pattern, Verb
from reviews.policy import store
from reviews.policy.triage import triage
from reviews.workflow.bodies import Choice
from reviews.workflow.schemas import violations
from reviews.workflow.treating import call_of


def obstacle(user: User, request: Request) -> Refused | None:
    if not has_role(user, Role.REVIEWER):
        return Refused("forbidden", "Deciding needs the reviewer role. An admin can give it to you.")
    if request.group and not user.groups.filter(name=request.group).exists():
        return Refused("forbidden", f"Only members of the group “{request.group}” may decide this request.")
    return None


def may_decide(user: User, request: Request) -> bool:
    return obstacle(user, request) is None


def vetted(request: Request, choice: Choice) -> Choice:
    """The choice with real values in place of masked ones. Can be slow: call it outside the transaction."""
    if choice.decision not in request.allowed:
        fitting = ", ".join(request.allowed)
        raise Refused("wrong_pattern", f"`{choice.decision}` does not fit this request. It takes: {fitting}.")
    _refuse_strays(request, choice)
    if choice.decision == Verb.EDIT:
        return choice.model_copy(update={"args": _edited_args(request, choice)})
    if choice.decision == Verb.ANSWER:
        return choice.model_copy(update={"answer": _answer(request, choice)})
    return choice


def _refuse_strays(request: Request, choice: Choice) -> None:
    """`approve` with `args` must not quietly run the arguments that the reviewer meant to change."""
    verb, strays = choice.decision, {}
    if choice.args is not None and verb != Verb.EDIT:
        strays["args"] = "Only `edit` carries arguments."
    if choice.answer is not None and verb not in (Verb.ANSWER, Verb.DONE):
        strays["answer"] = "Only `answer` and `done` carry an answer; use `comment`."
    if choice.proceed and verb not in (Verb.ANSWER, Verb.APPROVE, Verb.EDIT):
        strays["proceed"] = f"`{verb}` never lets an action run."
    if verb in (Verb.APPROVE, Verb.EDIT) and "proceed" in choice.model_fields_set and not choice.proceed:
        strays["proceed"] = f"`{verb}` lets the action run. To stop it, reject it."
    if (choice.steps or choice.replay) and (verb, request.kind) != (Verb.DONE, Kind.HANDOFF):
        strays["steps"] = "Only `done` on a handoff carries steps."
    if strays:
        raise invalid(strays)


def _edited_args(request: Request, choice: Choice) -> dict[str, Any]:
    if choice.args is None:
        raise invalid({"args": "An edit carries the whole new object."})
    args: dict[str, Any] = request.masker().restore(choice.args)
    _hold_to_schema(request, args, "args")
    treatment = triage(store.current().policy, call_of(request, args), draw=1.0)
    if treatment.pattern == Pattern.BLOCK:
        raise invalid({"args": f"The policy blocks these arguments: {treatment.why}."})
    if treatment.approvals > 1:
        raise invalid({"args": f"These arguments need two people's approval: {treatment.why}."})
    if treatment.group and treatment.group != request.group:
        raise invalid({"args": f"These arguments are for the group “{treatment.group}”: {treatment.why}."})
    return args


def _answer(request: Request, choice: Choice) -> Any:
    answer = request.masker().restore(choice.answer)
    options = request.asked.get("options")
    if answer is None:
        raise invalid({"answer": "Give an answer."})
    if "answer_schema" in request.asked:
        _hold_to_schema(request, answer, "answer")
    elif options and request.asked.get("multiple"):
        answer = [answer] if isinstance(answer, str) else answer
        known = isinstance(answer, list) and all(pick in options for pick in answer)
        if not known or not answer or len(set(answer)) < len(answer):
            raise invalid({"answer": f"Pick one or more of these, each once: {_listed(request)}."})
    elif options:
        if answer not in options:
            raise invalid({"answer": f"Pick one of: {_listed(request)}."})
    elif not isinstance(answer, str) or not answer.strip():
        raise invalid({"answer": "Answer in words."})
    return answer


def _listed(request: Request) -> str:
    return ", ".join(request.masker().value(request.asked["options"]))[:1000]


def _hold_to_schema(request: Request, value: Any, field: str) -> None:
    schema = request.asked.get(f"{field}_schema")
    if schema and (wrong := violations(value, schema, field=field)):
        text = request.masker().text
        raise invalid({text(path): text(message) for path, message in wrong.items()})
