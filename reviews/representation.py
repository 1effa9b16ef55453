"""A request as the API and webhooks give it."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from django.utils import timezone

from audit.models import iso
from reviews.models import Request, SecretText
from reviews.models.words import Kind, Status
from reviews.text import exact_json
from reviews.text.changes import ABSENT, changes
from reviews.text.marks import one_line
from reviews.text.masked_content import Part
from reviews.text.sealing import unseal


def for_agent(request: Request) -> dict[str, Any]:
    """With the real values. Only for the agent that asked."""
    proposed = _unread(request, request.args_json) or request.proposed_args
    shown = _represent(request, proposed, partial(getattr, request))
    if summary := request.asked.get("summary"):
        shown["summary"] = summary
    if any(step.get("secret") for step in shown["steps"] or ()):
        _fill_in_secret_text(request, shown["steps"])
    return shown


def for_person(request: Request) -> dict[str, Any]:
    stored = "" if "proposed_args" in request.masked.parts else request.masked_args_json or request.args_json
    shown = _represent(request, _unread(request, stored) or request.shown("proposed_args"), request.shown)
    if summary := request.shown("asked").get("summary", "").strip():
        shown["summary"] = one_line(summary, 200)
    return shown


def _unread(request: Request, args_json: str) -> exact_json.Verbatim | None:
    """Arguments can be large, and need not be read unless an edit must be told as a difference."""
    return exact_json.Verbatim(args_json) if args_json and not request.edited_args_json else None


def _represent(request: Request, proposed: Any, part: Callable[[Part], Any]) -> dict[str, Any]:
    edited, reply = part("edited_args"), part("reply")
    return {
        "id": str(request.id),
        "url": request.url,
        "agent": request.agent.name,
        "kind": request.kind,
        "session": request.session or None,
        "correlation": request.correlation or None,
        "summary": request.title,
        "tool": request.tool or None,
        "risk": request.risk or None,
        "effective_risk": request.effective_risk or None,
        "inspection": _inspection(request),
        "pattern": request.pattern,
        "why": request.why,
        "status": request.status,
        "proceed": request.proceed,
        "args": (proposed if edited is None else edited) if request.kind == Kind.ACTION else None,
        "proposed_args": proposed,
        "answer": reply.get("answer"),
        "steps": reply.get("steps"),
        "replay": reply.get("replay"),
        "comment": reply.get("comment"),
        "message": _message(request, proposed, edited, reply),
        "allowed": request.allowed or None,
        "decided_by": request.decided_by or None,
        "grant_offer": request.grant_offer,
        "granted_by": request.granted_by or None,
        "created_at": iso(request.created_at),
        "expires_at": _time(request.expires_at),
        "decided_at": _time(request.decided_at),
        "claim_by": _time(request.claim_by),
        "claimed": bool(request.claim),
        "outcome": part("outcome"),
        "flag": part("asked").get("flag") if request.kind == Kind.FLAG else None,
        "notice": part("asked").get("notice") if request.kind == Kind.NOTICE else None,
    }


def _inspection(request: Request) -> dict[str, Any] | None:
    if not (found := request.inspection):
        return None
    effects = {(each.effect, each.text): each.target for each in found.findings}
    listed = [
        {"effect": effect.value, "target": target, "text": text} for (effect, text), target in effects.items()
    ]
    return {"risk": found.risk, "effects": listed}


def _time(moment: datetime | None) -> str | None:
    return iso(moment) if moment else None


def _fill_in_secret_text(request: Request, steps: list[dict[str, Any]]) -> None:
    kept = SecretText.objects.filter(request=request, erase_at__gt=timezone.now()).first()
    opened = unseal(kept.sealed) if kept else None
    texts = exact_json.loads(opened) if opened else [None] * len(steps)
    for step, text in zip(steps, texts, strict=True):
        if step.get("secret"):
            step["text"] = text


def _message(request: Request, proposed: Any, edited: Any, reply: dict[str, Any]) -> str:
    """Text for a model: what happened, the reviewer's words, and whether to try again."""
    parts = [_what_happened(request, reply)]
    if edited is not None and (changed := _edit_in_words(proposed, edited)):
        parts.append(f"Changed: {changed}.")
    if (answer := reply.get("answer")) is not None:
        parts.append(f"Their answer: {answer if isinstance(answer, str) else exact_json.dumps(answer)}")
    if comment := reply.get("comment"):
        parts.append(f"Their comment: {comment}")
    if words := reply.get("message"):
        parts.append(f"Their comment: {words}" if request.granted_by else words)
    return "\n".join(parts)


def _what_happened(request: Request, reply: dict[str, Any]) -> str:
    action = request.kind == Kind.ACTION
    not_run = " The action did not run." if action else ""
    if request.claim_by and not request.claim and request.claim_by < timezone.now():
        return "This was approved, but too long ago to claim. Do not run it now; ask again with a new key."
    match request.status:
        case Status.PENDING if request.kind == Kind.FLAG:
            return "The flag is raised for people to see. It pauses nothing."
        case Status.PENDING:
            return "This is waiting for a person. Do not go ahead yet."
        case Status.AUTO_APPROVED if request.granted_by:
            return "A reviewer allowed such calls for the rest of this run. Go ahead."
        case Status.AUTO_APPROVED:
            return "The policy lets this action through. Go ahead."
        case Status.APPROVED:
            return "A reviewer approved this action. Go ahead."
        case Status.EDITED:
            return "A reviewer edited the arguments and approved only those. Do not retry the original."
        case Status.ANSWERED if request.proceed:
            return "A reviewer answered, and said to go ahead with this action."
        case Status.ANSWERED if action:
            return f"A reviewer answered, and said to hold.{not_run} Take the answer into account."
        case Status.ANSWERED:
            return "A person answered your question."
        case Status.DONE if action:
            return "A person did this by hand. It is done: do not run it, and do not repeat it."
        case Status.DONE if request.kind == Kind.FLAG:
            return "A person saw this flag and dismissed it."
        case Status.DONE if reply.get("replay"):
            return "A person showed how to get past the blocker. Carry out their steps in order, then go on."
        case Status.DONE:
            return (
                "A person got past the blocker. Look at the page again and go on; do not repeat their steps."
            )
        case Status.REJECTED:
            return f"A reviewer rejected this.{not_run} Do not try it again unchanged or work around it."
        case Status.BLOCKED if request.granted_by:
            return f"A reviewer refused this call for the rest of this run.{not_run} Do not work around that."
        case Status.BLOCKED:
            return (
                f"This is blocked by policy ({request.why}).{not_run} Do not try it again or work around it."
            )
        case Status.EXPIRED:
            return f"This expired: nobody said yes or no in time.{not_run} You may ask again."
        case Status.WITHDRAWN:
            return f"This was withdrawn before anyone decided.{not_run} You may ask again."
        case Status.POSTED:
            return "The notice is posted for people to see. Nothing waits, and no answer will come."
        case _:
            return "The flag is cleared."


def _edit_in_words(proposed: Any, edited: Any) -> str:
    def short(value: Any) -> str:
        text = "(absent)" if value is ABSENT else exact_json.dumps(value)
        return text if len(text) <= 500 else f"{text[:500]}… (cut; the whole value is in the arguments)"

    found = [f"{path} from {short(old)} to {short(new)}" for path, old, new in changes(proposed, edited)]
    return "; ".join(found[:30]) + (f"; and {len(found) - 30} more" if len(found) > 30 else "")
