"""Turning what an agent sent into a row that is not yet saved. Needs no database and no lock."""

import hashlib
import secrets
from typing import Any

from audit.db import rows
from reviews.intake.bodies import Flag, Submission
from reviews.models import Agent, Request
from reviews.models.words import Kind, Risk
from reviews.text import exact_json
from reviews.text.marks import hidden_in, one_line
from reviews.text.masked_content import MaskedContent

TITLE_LENGTH = 200
GLANCE_LENGTH = 160  # what a row of the inbox shows whole
PREVIEW_LENGTH = 2000

# Something is stopped on a question or a handoff, so they never sink below an unrated action.
_URGENCY: dict[str, int] = {"critical": 0, "high": 1, "unrated": 2, "medium": 3, "low": 4, "safe": 4}
_URGENCY |= {"warning": 5, "info": 6}

_KEPT_AS_SENT = (
    "summary",
    "question",
    "options",
    "multiple",
    "allow_other",
    "answer_schema",
    "args_schema",
    "reasons",
    "context",
)


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(exact_json.dumps(parts, sort_keys=True).encode()).hexdigest()


def urgency_of(kind: str, level: str) -> int:
    blocking = kind in (Kind.QUESTION, Kind.HANDOFF)
    return min(_URGENCY[level], _URGENCY[Risk.UNRATED]) if blocking else _URGENCY[level]


def new_digest_key() -> str:
    return secrets.token_hex(16)


def draft(agent: Agent, sent: Submission) -> Request:
    args = {} if sent.args is None and sent.kind == Kind.ACTION else sent.args
    asked = {name: value for name in _KEPT_AS_SENT if (value := getattr(sent, name))}
    if sent.links:
        asked["links"] = [link.model_dump() for link in sent.links]
    if sent.workspace:
        asked["workspace"] = sent.workspace.model_dump(exclude_none=True)
    picture = None
    if sent.handoff:
        asked["handoff"] = sent.handoff.model_dump(mode="json", exclude={"screenshot"}, exclude_none=True)
        picture = sent.handoff.screenshot and hashlib.sha256(sent.handoff.screenshot.image).hexdigest()
    request = rows.new(
        Request,
        agent_id=agent.pk,
        kind=sent.kind.value,
        session=sent.session,
        key=sent.key,
        tool=sent.tool or "",
        risk=sent.risk.value,
        capability=sent.capability,
        require_human=sent.require_human,
        fingerprint=fingerprint(sent.tool, args or {}, sent.question, asked.get("handoff"), picture),
        urgency=urgency_of(sent.kind, sent.risk),
        digest_key=new_digest_key(),
        correlation_json=exact_json.dumps(sent.correlation) if sent.correlation else "",
        asked_json=exact_json.dumps(asked) if asked else "",
        args_json="" if args is None else exact_json.dumps(args),
    )
    request.agent = agent
    request.asked, request.proposed_args = asked, args  # spares reading back what was just written
    _describe(request)
    return request


def _describe(request: Request) -> None:
    request.set_masked(MaskedContent.of(request.proposed_args, request.asked))
    asked = request.shown("asked")
    if request.kind == Kind.ACTION:
        args = request.shown("proposed_args")
        body = ", ".join(f"{_plain(name)}={exact_json.dumps(value)}" for name, value in args.items())
        made_up = f"{request.tool} {body}".strip()
        whole = len(body) <= GLANCE_LENGTH and len(request.tool) <= 80
        request.glanceable = whole and not request.has_secrets and not hidden_in(made_up, code=True)
    else:
        handoff = asked.get("handoff")
        body = made_up = handoff["instructions"] if handoff else asked["question"]
    summary = asked.get("summary", "").strip()
    request.title = one_line(summary, TITLE_LENGTH) if summary else one_line(made_up, 120)
    request.preview = one_line(body, PREVIEW_LENGTH)


def flag_columns(flag: Flag) -> dict[str, Any]:
    """The columns of a flag that a later raise may change."""
    asked = {"flag": flag.model_dump(mode="json") | {"session": flag.session or None}}
    masked = MaskedContent.of(None, asked)
    shown = masked.parts.get("asked", asked)["flag"]
    return {
        "severity": flag.severity.value,
        "urgency": urgency_of(Kind.FLAG, flag.severity),
        "title": one_line(shown["title"], TITLE_LENGTH),
        "preview": one_line(
            f"{shown['kind']}: {shown['target']}. {shown['body'] or ''}".strip(), PREVIEW_LENGTH
        ),
        "asked_json": exact_json.dumps(asked),
        "masked_json": masked.dumps(),
    }


def _plain(name: str) -> str:
    """Quoted unless it is a plain word, so that one name cannot pass for two arguments."""
    return name if name.isidentifier() else exact_json.dumps(name)
