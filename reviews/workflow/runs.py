"""A run between its calls: what it reports, and people stopping it."""

from typing import Any

from django.utils import timezone

from audit import trail
from audit.db.writing import write_transaction
from audit.trail import Actor
from reviews import access
from reviews.access import Principal
from reviews.errors import Refused
from reviews.intake.runs import Report, project_of, shown_words
from reviews.live import hints
from reviews.models import Grant, Request, Run, RunMessage
from reviews.models.words import Kind, Status
from reviews.policy import grants
from reviews.text.marks import one_line
from reviews.triage.treatments import STOPPED
from reviews.workflow import events
from reviews.workflow.closing import close
from reviews.workflow.limits import spend_post
from reviews.workflow.repeats import clear_repeats_flag

BY_STOP = Actor("system", "stop")


def report(sent: Report, *, by: Principal) -> Run:
    task, now, state = shown_words(sent.task), timezone.now(), Run.State(sent.state)
    told: dict[str, Any] = {
        "task": task,
        "client": sent.client and sent.client.value,
        "project": project_of(sent.workspace),
        "branch": one_line(sent.branch, 255),
        "last_words": shown_words(sent.last_words),
    }
    with write_transaction():
        spend_post(by.agent)
        run = Run.objects.get_or_create(agent=by.agent, session=sent.session)[0]
        has_ended = state == Run.State.ENDED != run.reported
        vars(run).update({name: value for name, value in told.items() if value})
        run.last_words = "" if state == Run.State.WORKING else run.last_words
        run.reported, run.active_at, run.turn, run.listening_until = sent.state, now, run.turn + 1, None
        run.save()
        if task:
            trail.append([events.prompted(run, RunMessage.objects.create(run=run, text=task))])
        if has_ended:
            trail.append([run.event(events.RUN_ENDED, by=by)])
            _end_grants(run, by=by, because="the run ended")
        if state != Run.State.IDLE:
            clear_repeats_flag(run)
        hints.wake([run.id])
    return run


def stop(run: Run, *, by: Principal) -> None:
    """From now on its calls are blocked, also those that wait. It can be repeated."""
    _require_may_stop(run, by)
    with write_transaction():
        if not Run.objects.filter(id=run.id, stopped_by="").update(stopped_by=by.name):
            return
        trail.append([run.event(events.RUN_STOPPED, by=by)])
        waiting = Request.objects.pending().filter(session=run.session).narrowed_to(run.agent)
        if blocked := list(waiting.exclude(kind=Kind.FLAG).select_related("agent")):
            close(blocked, Status.BLOCKED, by=BY_STOP, basis=STOPPED)
        _end_grants(run, by=by, because="the run was stopped", kind=Grant.Kind.ALLOW)
        clear_repeats_flag(run)


def resume(run: Run, *, by: Principal) -> None:
    _require_may_stop(run, by)
    with write_transaction():
        if Run.objects.filter(id=run.id).exclude(stopped_by="").update(stopped_by=""):
            trail.append([run.event(events.RUN_RESUMED, by=by)])


def _require_may_stop(run: Run, who: Principal) -> None:
    if not access.may_stop(who, run.agent):
        whose = "its owner" if run.agent.owner_id else "a reviewer"
        raise Refused("forbidden", f"Only {whose} or an admin may stop or resume a run of {run.agent.name}.")


def _end_grants(run: Run, *, by: Actor, because: str, **only: object) -> None:
    given = Grant.objects.in_force().given().filter(agent=run.agent, session=run.session, **only)
    grants.end(list(given.with_requests()), by=by, because=because)
