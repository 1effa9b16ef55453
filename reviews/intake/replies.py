"""A person's choice, made ready to store: their words and steps, masked once."""

from dataclasses import dataclass
from typing import Any

from reviews.intake.bodies import Choice, Step
from reviews.intake.choices import may_refuse_for_the_run, validated
from reviews.intake.edits import described_edit
from reviews.models import Request
from reviews.models.words import Kind, Verb
from reviews.policy.calls import call_of
from reviews.text import exact_json
from reviews.text.masked_content import MaskedContent
from reviews.text.masking.declared import declared_secrets


@dataclass(frozen=True)
class Reply:
    choice: Choice  # with real values in place of markers
    columns: dict[str, Any]  # of the request, once it closes
    human_actions: list[dict[str, Any]]  # for the trail, masked
    call_digest: str  # the identity of an action that has a session
    secret_texts: str  # JSON with an item for each step; empty if none is secret
    needs_confirmation: bool  # by passkey or code


def reply_to(request: Request, choice: Choice) -> Reply:
    """Raises Refused if the choice does not fit. Can be slow: call it outside the transaction."""
    choice = validated(request, choice)
    choice = choice.model_copy(update={"steps": _secret_wherever_typed(choice.steps)})
    words = _words(request, choice)
    masked, columns, confirms = request.masked, {}, request.needs_confirmation
    if choice.args is not None:  # lists show what ran, so the title and the preview follow an edit
        edit = described_edit(request, choice.args)
        masked, confirms = edit.masked, confirms or edit.needs_confirmation
        columns = {
            "edited_args_json": exact_json.dumps(choice.args),
            "title": edit.title,
            "preview": edit.preview,
        }
    masked = with_reply(masked, request, words)
    columns |= {"reply_json": exact_json.dumps(words) if words else ""}
    if masked != request.masked:
        columns |= {"masked_json": masked.dumps()}
    secrets = [step.text if step.secret else None for step in choice.steps]
    return Reply(
        choice,
        columns,
        _human_actions(choice, masked.parts.get("reply", words), _comment_key(request, choice)),
        _identity(request, choice) if may_refuse_for_the_run(request) else "",
        exact_json.dumps(secrets) if any(step.secret for step in choice.steps) else "",
        confirms and (choice.decision in (Verb.APPROVE, Verb.EDIT) or choice.proceed),
    )


def _identity(request: Request, choice: Choice) -> str:
    """An earlier release's fingerprint may differ from today's, and a rejection must hold all the same."""
    return call_of(request).identity if choice.decision == Verb.REJECT else request.fingerprint


def with_reply(masked: MaskedContent, request: Request, words: dict[str, Any]) -> MaskedContent:
    typed = declared_secrets(words.get("answer"), request.asked.get("answer_schema"))
    return masked.adding("reply", words, typed_as_secret=typed)


def is_first_of_two(request: Request, choice: Choice) -> bool:
    return choice.decision == Verb.APPROVE and request.approvals_needed > 1 and not request.first_approver


def _comment_key(request: Request, choice: Choice) -> str:
    return "first_comment" if is_first_of_two(request, choice) else "comment"


def _secret_wherever_typed(steps: list[Step]) -> list[Step]:
    secrets = {step.text for step in steps if step.secret}
    return [
        step.model_copy(update={"secret": True}) if step.text and step.text in secrets else step
        for step in steps
    ]


def _words(request: Request, choice: Choice) -> dict[str, Any]:
    """What is stored of the person's words. Secret text is left out, also where they repeat it."""
    words = request.reply if request.first_approver else {}
    if choice.comment.strip():
        words[_comment_key(request, choice)] = choice.comment
    if choice.answer is not None:
        words["answer"] = choice.answer
    if choice.stop:
        words["stop"] = True
    secrets = sorted({step.text for step in choice.steps if step.secret and step.text}, key=len, reverse=True)
    words = {name: _without(secrets, value) for name, value in words.items()}
    if choice.decision == Verb.DONE and request.kind == Kind.HANDOFF:
        words |= {"steps": [_stored_step(step) for step in choice.steps], "replay": choice.replay}
    return words


def _without(secrets: list[str], value: Any) -> Any:
    if not secrets:
        return value
    if isinstance(value, dict):
        return {key: _without(secrets, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(secrets, item) for item in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, "[secret text]") if len(secret) > 2 else value
    return value


def _stored_step(step: Step) -> dict[str, Any]:
    return step.model_dump(mode="json", exclude_defaults=True, exclude={"text"} if step.secret else None)


def _human_actions(choice: Choice, shown: dict[str, Any], comment_key: str) -> list[dict[str, Any]]:
    if steps := shown.get("steps"):
        return [
            {"action_type": step["type"], **{k: v for k, v in step.items() if k != "type"}} for step in steps
        ]
    action = {"action_type": choice.decision.value}
    if comment_key in shown:
        action["comment"] = shown[comment_key]
    if (answer := shown.get("answer")) is not None:
        action["text"] = (answer if isinstance(answer, str) else exact_json.dumps(answer))[:10_000]
    return [action]
