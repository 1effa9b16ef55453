"""Reading what people did out of the database, in the form that the learner takes."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length

from learning.core.judgements import MAX_AGE, Judgement, Outcome, unread
from learning.core.selectors import Repair, clicked_selector, working_selector
from reviews.models import Decision, Request
from reviews.models.requests import LARGE
from reviews.models.words import Kind, Status, Verdict
from reviews.policy.calls import call_of
from reviews.policy.impact import WINDOW
from reviews.text.marks import INVISIBLE
from reviews.text.masking import mask

# A run reads the newest first and stops at either bound.
MOST_JUDGEMENTS = 20_000
MOST_CHARACTERS = 64 * 1024 * 1024
MOST_HANDOFFS = 2_000
_AT_A_TIME = 200

_DECISIONS = (Status.APPROVED, Status.EDITED, Status.REJECTED, Status.ANSWERED)
_READ_IF_SMALL = ("args_json", "masked_args_json", "asked_json", "masked_json")
_NEVER_READ = ("edited_args_json", "reply_json", "outcome_json", "grant_terms_json", "preview")


def _recent(now: datetime) -> QuerySet[Request]:
    return Request.objects.filter(created_at__gte=now - MAX_AGE, erased_at=None).order_by("-id")


def judgements(now: datetime, scope: Q | None = None) -> list[Judgement]:
    judged = Q(status__in=_DECISIONS, decided_by__gt="") | Q(feedback__gt="")
    found, characters = [], 0
    for request, is_large in _read(
        _recent(now).filter(judged, scope or Q(), kind=Kind.ACTION, granted_by="")
    ):
        characters += len(request.args_json) + len(request.asked_json) + len(request.inspection_json)
        if characters > MOST_CHARACTERS:
            break
        judgement = _judgement(request, is_large=is_large)
        found.append(unread(judgement) if is_large else judgement)
    return found


def _read(judged: QuerySet[Request]) -> Iterator[tuple[Request, bool]]:
    """The newest first, and whether each is large. A large one comes blank but for what inspection found."""
    ids = list(judged.values_list("id", flat=True)[:MOST_JUDGEMENTS])
    in_bulk = Exists(Decision.objects.filter(request=OuterRef("pk"), bulk=True))
    is_small = Q(args_size__lte=LARGE, asked_size__lte=2 * LARGE)
    for start in range(0, len(ids), _AT_A_TIME):
        some = Request.objects.select_related("agent").filter(
            id__in=ids[start : start + _AT_A_TIME], erased_at=None
        )
        some = some.defer(*_NEVER_READ).alias(asked_size=Length("asked_json")).annotate(in_bulk=in_bulk)
        small = [(request, False) for request in some.filter(is_small)]
        large = [(request, True) for request in some.exclude(is_small).defer(*_READ_IF_SMALL)]
        for request, _ in large:
            vars(request).update(dict.fromkeys(_READ_IF_SMALL, ""))
        yield from sorted(small + large, key=lambda each: each[0].id, reverse=True)


def _outcome(request: Request) -> Outcome:
    if not request.proceed or request.feedback == Verdict.NEEDED_REVIEW:
        return Outcome.REJECTED
    if request.status == Status.EDITED:
        return Outcome.EDITED
    return Outcome.BULK if vars(request)["in_bulk"] else Outcome.UNTOUCHED


def _judgement(request: Request, *, is_large: bool) -> Judgement:
    return Judgement(
        request=str(request.id),
        call=call_of(request),
        session=request.session,
        basis=request.basis,
        policy_version=request.policy_version,
        outcome=_outcome(request),
        at=request.feedback_at or request.decided_at or request.created_at,
        shown_args=None if is_large else request.shown("proposed_args"),
    )


def reached_by(level: str, now: datetime) -> dict[str, list[str]]:
    """By agent, the tools whose calls this level's threshold decided lately, judged or not. Busiest first."""
    decided = Request.objects.filter(created_at__gte=now - WINDOW, basis=f"threshold:{level}")
    pairs = decided.values_list("agent__name", "tool").annotate(calls=Count("*"))
    reached: dict[str, list[str]] = {}
    for agent, tool, _ in pairs.order_by("-calls", "agent__name", "tool"):
        reached.setdefault(agent, []).append(mask(tool))
    return reached


def objection_to(learned_id: str) -> Request | None:
    """The newest call that a learned change should not have covered."""
    objected = Q(status__in=[Status.REJECTED, Status.EDITED]) | Q(feedback=Verdict.NEEDED_REVIEW)
    return Request.objects.for_lists().filter(objected, learned=learned_id).order_by("-id").first()


def reported_selectors() -> int:
    """How many there are. An agent reports one after the person's action, so it is news of its own."""
    done = Request.objects.filter(status=Status.DONE, kind=Kind.HANDOFF)
    return done.filter(outcome_json__contains='"selector"').count()


def repairs(now: datetime) -> list[Repair]:
    with_selector = Q(reply_json__contains='"selector"') | Q(outcome_json__contains='"selector"')
    done = _recent(now).select_related("agent").filter(with_selector, status=Status.DONE, kind=Kind.HANDOFF)
    return [
        repair for request in done[:MOST_HANDOFFS].iterator(chunk_size=100) if (repair := _repair(request))
    ]


def _repair(request: Request) -> Repair | None:
    handoff, outcome = request.asked["handoff"], request.outcome or {}
    if not (element := handoff.get("ui_ref")) or outcome.get("ok") is False:
        return None
    if "captcha" in (handoff["blocker"], request.capability):  # its steps are only ever a person's
        return None
    site, name, failed = element["site"], element["name"], (element.get("selector") or "").strip()
    named = working_selector(name, failed, request.reply.get("steps", []))
    if not (worked := named or clicked_selector(failed, request.reply, outcome)):
        return None
    masker = request.masker()
    if any(masker.text(text) != text or INVISIBLE.search(text) for text in (site, name, failed, worked)):
        return None
    at = request.decided_at or request.created_at
    return Repair(str(request.id), request.agent.name, site, name, failed, worked, at, clicked=not named)
