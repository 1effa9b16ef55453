"""Everything that a request's card shows."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import DatabaseError
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from reviews import access
from reviews.access import Principal
from reviews.intake.choices import may_refuse_for_the_run
from reviews.intake.describing import TITLE_LENGTH
from reviews.intake.edits import Edit
from reviews.live import presence
from reviews.models import Request, Screenshot
from reviews.models.words import Kind, Verb
from reviews.policy import holds, lessons
from reviews.text.marks import one_line
from reviews.text.masked_content import Part
from reviews.web.desk import (
    findings,
    handling,
    origins,
    outcomes,
    plan,
    precedents,
    readable,
    reasons,
    versions,
)
from reviews.web.desk.drafts.layout import Layout
from reviews.web.desk.fields.answers import AnswerFields
from reviews.web.desk.listing import heading, twins_of
from reviews.web.runs import name_runs
from reviews.web.sessions import on_card
from reviews.web.signed_in import SignedIn, principal
from reviews.workflow import granting

logger = logging.getLogger(__name__)

_EARLIER = 5
_LONGEST_SUMMARY = 2000


def respond(request: SignedIn, item: Request, *, status: int = 200, **more: Any) -> HttpResponse:
    markup = drawn(request, item, **more)
    if request.htmx:
        return HttpResponse(markup, status=status)
    return render(request, "desk/alone.html", {"item": item, "card": markup}, status=status)


def drawn(request: SignedIn, item: Request, **more: Any) -> SafeString:
    """The card's markup. If that fails, a stand-in that only lets people say no: the page must live."""
    who = principal(request)
    try:
        return render_to_string("desk/card.html", _context(who, item, **more), request)
    except DatabaseError:
        raise
    except Exception:
        logger.exception("The card of request %s could not be drawn", item.id)
    no = Verb.DONE if item.kind == Kind.FLAG else Verb.REJECT
    plain = {name: more.get(name) for name in ("typed", "problem")}
    offered = [no] if item.is_pending and access.may_decide(who, item) else []
    return render_to_string("desk/unshowable.html", {"item": item, "offered": offered, **plain}, request)


def _context(
    who: Principal,
    item: Request,
    *,
    revealed: bool = False,
    typed: QueryDict | None = None,
    edit: Edit | None = None,
    **more: Any,
) -> dict[str, Any]:
    """With an `edit` that is about to be approved, the card's head tells of that and not of the proposal."""
    part: Callable[[Part], Any] = partial(getattr, item) if revealed else item.shown
    asked, args, edited = part("asked"), part("proposed_args"), part("edited_args")
    reply, outcome = part("reply"), part("outcome")
    background = item.context(masked=not revealed)
    picked = typed.getlist("option") if typed else []
    title = _heading(item, edit)
    name_runs(who, [item])
    return {
        "item": item,
        "edit": edit,
        "heading": title,
        "level": edit.risk if edit else item.level,
        "asked": asked,
        "says": _says(asked, title),
        **_arguments(who, item, asked, args, revealed=revealed),
        "background": readable.value(background) if background else None,
        "edit_made": None if edited is None else readable.difference(args, edited),
        "reply": reply,
        "answer": None if reply.get("answer") is None else readable.value(reply["answer"]),
        "outcome": outcome,
        "is_masked": item.has_secrets and not revealed,
        "revealed": revealed,
        "options": [(text, str(index) in picked) for index, text in enumerate(asked.get("options", ()))],
        "other_picked": "other" in picked,
        "answer_fields": answer_fields(item, typed) if item.is_pending else None,
        "typed": typed,
        "picture": _picture(who, item),
        "earlier": _earlier(who, item),
        "versions": versions.all_of(who, item),
        "why_is_routine": reasons.is_routine(item),
        **_about_action(who, item, edit, title),
        **handling.context(who, item),
        **while_it_waits(who, item),
        **more,
    }


def _heading(item: Request, edit: Edit | None) -> str:
    found = item.inspection
    if found and found.stakes and not (edit or item.edited_args_json):  # they have a line of their own
        return found.headline
    return heading(item, (edit or item).title, (edit or item).preview)


def _says(asked: dict[str, Any], title: str) -> list[str]:
    """The agent's own words, but for those that are the heading."""
    summary = asked.get("summary", "").strip()
    said = [summary[:_LONGEST_SUMMARY]] if summary and one_line(summary, TITLE_LENGTH) != title else []
    return [*said, *asked.get("reasons", ())]


def _arguments(
    who: Principal, item: Request, asked: dict[str, Any], args: dict[str, Any] | None, *, revealed: bool
) -> dict[str, Any]:
    found, current = item.inspection, asked.get("current")
    marks = findings.marks(found) if found and not revealed else []  # they point into the masked text
    # One set of marks cannot tell two stories, nor compare real secrets with masked ones.
    stands_apart = bool(current or marks or revealed)
    revision = versions.revision(who, item, only_changes=stands_apart)
    if revision and not stands_apart:
        return {"args": revision.marked, "revision": revision}
    if not args:
        shown = SafeString()
    elif current:
        shown = Layout(item, marks).replacing(args, current)
    else:
        shown = plan.arguments(item.tool, args) or Layout(item, marks).whole(args)
    return {"args": shown, "revision": revision, "changes_apart": revision and not revision.is_unchanged}


def while_it_waits(who: Principal, item: Request) -> dict[str, Any]:
    """All that can change on an open card. One that holds another `version` is out of date."""
    may_decide = access.may_decide(who, item)
    offered = item.allowed if may_decide and item.is_pending else []
    offered = [verb for verb in offered if verb != Verb.EDIT or access.may_edit(who, item)]
    offer = item.grant_offer if offered and item.grant_offer and not holds.is_held(item.agent.name) else None
    # Only those that one line shows whole. Any other keeps waiting, to be read on its own card.
    shown_whole = Q(glanceable=True, doubtful_origin="")
    covered = granting.waiting_and_covered(who, item, among=shown_whole) if offer else []
    why = reasons.why(item)
    twins = twins_of(who, item) if Verb.REJECT in offered else []
    of_its_run = on_card.context(who, item)
    flag = (item.asked_json, of_its_run["run_version"]) if item.kind == Kind.FLAG else ""
    along = [(each.id, each.handling_state) for each in covered]
    names = presence.names_at(item) if item.is_pending else set()
    return {
        **of_its_run,
        "may_decide": may_decide,
        "why": why,
        "offered": offered,
        "approved_already": item.first_approver == who.name,
        "twins": twins,
        "grant_offer": offer,
        "also_covered": covered,
        "teach_offer": item.teach_offer if offered else None,
        "may_teach": bool(offered and item.teach_offer) and lessons.may_teach(who, item.agent),
        "may_refuse_for_the_run": bool(offered) and may_refuse_for_the_run(item),
        "agent_waits": presence.AGENT in names,
        "is_too_new_to_tell": timezone.now() - item.created_at < presence.NOTICED_WITHIN,
        "others": sorted(names - {presence.AGENT, who.name}),
        "version": item.digest(repr((flag, item.first_approver, offered, offer, twins, along, why))) or "",
    }


def answer_fields(item: Request, typed: QueryDict | None) -> AnswerFields | None:
    schema = item.asked.get("answer_schema")
    return AnswerFields(schema, item.masker(), typed) if schema else None


def _picture(who: Principal, item: Request) -> Screenshot | None:
    if item.kind != Kind.HANDOFF:
        return None
    return access.screenshots(who).defer("image").filter(request=item).first()


def _earlier(who: Principal, item: Request) -> list[tuple[Request, str]]:
    """Each with what came of it."""
    if not item.session:
        return []
    before = access.requests(who).filter(session=item.session, id__lt=item.id).narrowed_to(item.agent)
    latest = before.order_by("-id").only("title", "kind", "status", "proceed", "outcome_json")[:_EARLIER]
    return [(each, outcomes.what_came_of(each)) for each in reversed(list(latest))]


def _about_action(who: Principal, item: Request, edit: Edit | None, title: str) -> dict[str, Any]:
    if item.kind != Kind.ACTION or item.erased_at:
        return {}
    found, args = (edit.inspection, edit.args) if edit else (item.inspection, item.shown("proposed_args"))
    does = findings.lines(found, args) if found else []
    is_in_heading = bool(does and title.startswith(does[0].text) and not does[0].quote)
    traced = [] if edit else origins.lines(item)
    return {
        "does": does[is_in_heading:],
        "does_more": is_in_heading,
        "doubtful": [line for line in traced if line.is_doubtful],
        "origins": traced,
        "secret_read": reasons.secret_read_before(who, item) if item.is_pending else None,
        "stakes": found.stakes if found else (),
        "undo": f"hitl-agent undo {item.id}" if found and found.is_saved_first and item.claim else "",
        "before": "" if edit else precedents.before(who, item),
        "unusual": precedents.unusual(who, item, args or {}) if item.is_pending else [],
    }
