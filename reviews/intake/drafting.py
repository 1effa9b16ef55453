"""Turning what an agent sent into a row that is not yet saved. Needs no lock."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from audit.db import rows
from reviews.inspection import Inspection
from reviews.inspection.effects import Reach, Stake
from reviews.inspection.facts import Question
from reviews.intake.abridging import abridged
from reviews.intake.bodies import Flag, Submission
from reviews.intake.describing import (
    PREVIEW_LENGTH,
    TITLE_LENGTH,
    action_lines,
    flag_lines,
    is_glanceable,
    masked_inspection,
    visible_in,
)
from reviews.intake.provenance import origins_of
from reviews.intake.runs import project_of, shown_words, todos_in
from reviews.intake.work_trees import with_work_trees
from reviews.models import Agent, LargeContext, Request
from reviews.models.request_queries import CONTENT_FIELDS
from reviews.models.requests import LARGE
from reviews.models.words import Kind
from reviews.policy.calls import call_of, inspect_under
from reviews.text import exact_json
from reviews.text.marks import one_line
from reviews.text.masked_content import MaskedContent
from reviews.text.masking import Visible
from reviews.triage import Case
from reviews.triage.calls import fingerprint
from reviews.triage.schema import Policy
from reviews.triage.words import LETS_THROUGH, Risk, Source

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
    "client",
    "display",
    "current",
)
_OF_THE_CONTENT = (*CONTENT_FIELDS, "title", "preview", "glanceable", "args_size")


def urgency_of(kind: str, level: str) -> int:
    blocking = kind in (Kind.QUESTION, Kind.HANDOFF)
    return min(_URGENCY[level], _URGENCY[Risk.UNRATED]) if blocking else _URGENCY[level]


def new_digest_key() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Draft:
    request: Request
    sent: Submission
    large_context: LargeContext | None
    case: Case | None = None  # of an action
    short_form: Request | None = None  # its content, if that is not to be kept when it goes through
    todos: str = ""  # the run's list, if this call sets it

    def abridge(self) -> None:
        """Once it has gone through and is claimed, nobody needs the contents."""
        if short := self.short_form:
            kept = {name: getattr(short, name) for name in _OF_THE_CONTENT if name != "task"}
            read = {name: getattr(short, name) for name in ("asked", "proposed_args", "inspection")}
            vars(self.request).pop("_masked_args", None)
            vars(self.request).update(kept | read, digests_as_asked=short.digests_as_asked, is_abridged=True)

    @property
    def reach(self) -> Reach:
        return (self.case and self.case.call.reach) or Reach()


class FactsNeeded(Exception):
    """The caller is to look at its machine, and post again with the answers."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions


def draft(agent: Agent, sent: Submission, policy: Policy, *, news: Stake | None = None) -> Draft:
    """Mask, inspect, describe and weigh what was sent. `news` has come since the same call was approved."""
    request, large_context = _rows(agent, sent)
    found = None
    if request.kind == Kind.ACTION:
        found = inspect_under(
            policy, agent.name, request.tool, sent.args or {}, request.workspace, sent.facts
        )
    if found and found.reach and found.reach.questions:
        raise FactsNeeded(found.reach.questions)
    if wider := with_work_trees(sent, request, found):
        return draft(agent, wider, policy, news=news)
    if found and news and news.text:
        found = replace(found, stakes=(news, *found.stakes))
    mask_and_describe(request, found, large_context, sent.context)
    request.task = shown_words(sent.task, request.masker()) if sent.task else ""
    _ = request.digests_as_asked  # worked out now, and not in the lock
    if request.kind != Kind.ACTION:
        return Draft(request, sent, large_context)
    call = replace(
        call_of(request), asks_again="more is at stake than when it was first asked" if news else ""
    )
    case = Case(policy, call, request.masker() if request.session else None)
    request.fingerprint, risk = call.identity, case.by_policy.risk
    if risk != request.risk:
        request.policy_risk, request.urgency = risk, urgency_of(Kind.ACTION, risk)
    may_be_routine = sent.claim and sent.client and case.by_policy.pattern in LETS_THROUGH
    short_form = _short_form(request, sent, found) if may_be_routine else None
    todos = todos_in(request.tool, request.shown("proposed_args")) if sent.client else ""
    return Draft(request, sent, large_context, case, short_form, todos)


def _short_form(request: Request, sent: Submission, found: Inspection | None) -> Request:
    args = abridged(sent.args or {}, found)
    less = {"args": args, "context": None, "history": None, "current": None}
    short = _rows(request.agent, sent.model_copy(update=less))[0]
    short.digest_key = request.digest_key
    if found:  # only a card marks the characters at fault
        found = replace(found, findings=tuple(replace(each, span=None) for each in found.findings))
    mask_and_describe(short, found)
    _ = short.digests_as_asked
    return short


def _rows(agent: Agent, sent: Submission) -> tuple[Request, LargeContext | None]:
    args = {} if sent.args is None and sent.kind == Kind.ACTION else sent.args
    asked = {name: value for name in _KEPT_AS_SENT if (value := getattr(sent, name))}
    large_context = None
    if sent.context and len(context_json := exact_json.dumps(sent.context)) > LARGE:
        large_context = rows.new(LargeContext, context_json=context_json)
        asked[LargeContext.DIGEST] = large_context.digest
    elif sent.context:
        asked["context"] = sent.context
    if sent.links:
        asked["links"] = [link.model_dump() for link in sent.links]
    if sent.workspace:
        asked["workspace"] = sent.workspace.model_dump(exclude_none=True)
    if sent.history is not None and args is not None:
        asked["origins"] = origins_of(args, sent.history)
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
        revises_id=sent.revises,
        tool=sent.tool or "",
        risk=sent.risk.value,
        capability=sent.capability,
        require_human=sent.require_human,
        urgency=urgency_of(sent.kind, sent.risk),
        digest_key=new_digest_key(),
        correlation_json=exact_json.dumps(sent.correlation) if sent.correlation else "",
        asked_json=exact_json.dumps(asked) if asked else "",
        args_json="" if args is None else exact_json.dumps(args),
    )
    if sent.kind != Kind.ACTION:
        request.fingerprint = fingerprint(sent.tool, args or {}, sent.question, asked.get("handoff"), picture)
    request.agent, request.args_size = agent, len(request.args_json)
    request.asked, request.proposed_args = asked, args  # spares reading back what was just written
    request.project = project_of(sent.workspace)
    if large_context:
        large_context.request_id = request.id
    return request, large_context


def mask_and_describe(
    request: Request, found: Inspection | None, large_context: LargeContext | None = None, context: Any = None
) -> None:
    """Set what people see of an action, a question or a handoff."""
    args = _mask(request, large_context, context, visible_in(found))
    if request.kind == Kind.ACTION:
        _describe_action(request, args, found)
    else:
        _describe_question(request)


def _mask(request: Request, large_context: LargeContext | None, context: Any, visible: Visible) -> Any:
    """Mask all as one, keep the bulky parts apart from the rest, and return the masked arguments."""
    asked = request.asked | {"context": context} if large_context else request.asked
    masked = MaskedContent.of(request.proposed_args, asked, visible=visible)
    args = masked.parts.pop("proposed_args", request.proposed_args)
    if args is not request.proposed_args:
        request.masked_args_json = exact_json.dumps(args)
    if large_context and (shown := masked.parts.get("asked", {}).pop("context", context)) is not context:
        large_context.masked_json = exact_json.dumps(shown)
    request.set_masked(masked)
    return args


def _describe_action(request: Request, args: dict[str, Any], found: Inspection | None) -> None:
    request.inspection = found = found and masked_inspection(found, request.masker(), args)
    if found:
        request.inspection_json = exact_json.dumps(found.as_json())
        request.effects = "".join(dict.fromkeys(f"{finding.effect} " for finding in found.findings))
        request.sort = found.findings[0].operation
    request.title, request.preview = action_lines(
        request.tool, args, request.shown("asked").get("summary", ""), found
    )
    request.glanceable = is_glanceable(request.tool, request.preview) and not request.has_secrets
    sources = {each["from"] for each in request.origins}
    request.doubtful_origin = next(
        (each.value for each in (Source.TEXT, Source.NOWHERE) if each in sources), ""
    )


def _describe_question(request: Request) -> None:
    asked = request.shown("asked")
    body = asked["handoff"]["instructions"] if "handoff" in asked else asked["question"]
    summary = asked.get("summary", "").strip()
    request.title = one_line(summary, TITLE_LENGTH) if summary else one_line(body, 120)
    request.preview = one_line(body, PREVIEW_LENGTH)


def flag_columns(flag: Flag) -> dict[str, Any]:
    """The columns of a flag that a later raise may change."""
    asked = {"flag": flag.model_dump(mode="json") | {"session": flag.session or None}}
    masked = MaskedContent.of(None, asked)
    title, preview = flag_lines(masked.parts.get("asked", asked)["flag"])
    return {
        "severity": flag.severity.value,
        "urgency": urgency_of(Kind.FLAG, flag.severity),
        "title": title,
        "preview": preview,
        "asked_json": exact_json.dumps(asked),
        "masked_json": masked.dumps(),
    }
