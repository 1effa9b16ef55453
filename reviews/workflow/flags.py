"""Needs-human flags. One row is one episode: from the first raise until the agent clears it."""

from typing import Any

from django.utils import timezone

from audit import trail
from audit.db.writing import write_transaction
from reviews.access import Principal
from reviews.delivery import outbox
from reviews.intake.bodies import Flag, FlagName
from reviews.intake.drafting import flag_columns, new_digest_key
from reviews.live import hints
from reviews.models import Agent, Request, Run
from reviews.models.words import Kind, Verb, severity_rank
from reviews.triage.calls import fingerprint
from reviews.triage.words import Pattern
from reviews.workflow import events, handling
from reviews.workflow.closing import close_flag
from reviews.workflow.limits import spend_post
from reviews.workflow.submitting import Submitted, store_new


def raise_flag(by: Principal, flag: Flag) -> Submitted:
    agent, content = by.agent, flag_columns(flag)
    with write_transaction():
        allowance = spend_post(agent)
        if episode := _episode(agent, flag):
            # Retention ends the flags of a run that has gone silent.
            Run.objects.filter(agent=agent, session=episode.session).update(active_at=timezone.now())
            rose = severity_rank(flag.severity) > severity_rank(episode.severity)
            if episode.is_pending:
                _refresh(episode, content, rose)
            if episode.is_pending or not rose:
                return Submitted(episode, False)
            _lower(episode)  # it was dismissed when it was milder
        allowance.spend_open(1)
        request = Request(
            agent=agent,
            kind=Kind.FLAG.value,
            session=flag.session,
            fingerprint=fingerprint(Kind.FLAG, flag.kind, flag.target),
            pattern=Pattern.NOTIFY.value,
            why="the agent says that it needs a person",
            offered=Verb.DONE.value,
            raised=True,
            digest_key=new_digest_key(),
            **content,
        )
        store_new(request)
    return Submitted(request, True)


def clear_flag(by: Principal, name: FlagName) -> bool:
    with write_transaction():
        episode = _episode(by.agent, name)
        if episode and episode.is_pending:
            close_flag(episode)
        elif episode:
            _lower(episode)
            trail.append([episode.event(events.FLAG_CLEARED, by=by, data={})])
            outbox.flag_cleared(episode)
    return episode is not None


def _episode(agent: Agent, name: FlagName) -> Request | None:
    same = Request.objects.filter(fingerprint=fingerprint(Kind.FLAG, name.kind, name.target), raised=True)
    return next(iter(same.filter(agent=agent).select_related("agent")), None)


def _refresh(episode: Request, content: dict[str, Any], rose: bool) -> None:
    if episode.asked_json != content["asked_json"]:
        for name, value in content.items():
            setattr(episode, name, value)
        episode.save(update_fields=list(content))
        data = {"severity": episode.severity}
        trail.append([episode.event(events.FLAG_CHANGED, by=episode.agent.actor, data=data)])
        hints.changed()
    if rose:
        handling.end_snooze(episode, by=episode.agent.actor)
    if not episode.is_snoozed:
        outbox.flag_raised_again(episode, severity_rose=rose)


def _lower(episode: Request) -> None:
    episode.raised = False
    episode.save(update_fields=["raised"])
