"""Where runs stand now: what waits, what they last did, and what became of messages to them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

from reviews import access
from reviews.access import Principal
from reviews.models import Request, Run, RunMessage
from reviews.models.request_queries import FAILED
from reviews.models.words import Kind, Status

CURRENT_FOR = timedelta(hours=12)  # most runs never say that they have ended
_WAITING_SHOWN = 3
_LAST_WORDS_SHOWN = 280


@dataclass
class Overview:
    run: Run
    who: Principal
    waiting: list[Request] = field(default_factory=list)  # the most urgent
    more_waiting: int = 0
    last_call: Request | None = None
    messages: list[RunMessage] = field(default_factory=list)

    @property
    def may_speak(self) -> bool:
        return access.may_speak_to(self.who, self.run.agent) and self.run.reported != Run.State.ENDED

    @property
    def may_stop(self) -> bool:
        return access.may_stop(self.who, self.run.agent)

    @property
    def is_idle(self) -> bool:
        """An agent that asks for permission in its terminal raises only its flag."""
        return self.run.is_idle or any(map(is_stop_flag, self.waiting))

    @property
    def state(self) -> str:
        return Run.State.IDLE if self.run.state == Run.State.WORKING and self.is_idle else self.run.state

    @property
    def is_current(self) -> bool:
        is_recent = self.run.reported != Run.State.ENDED and self.run.active_at > timezone.now() - CURRENT_FOR
        return is_recent or self.run.is_listening or bool(self.waiting)

    @property
    def hears(self) -> str:
        """When a message would reach it; sessions/_hears.html has the words."""
        if self.run.reported == Run.State.ENDED:
            return "never"
        if self.run.is_waiting:
            return "with the decision"
        if not self.is_idle:
            return "with its next call"
        return "at once" if self.run.is_listening else "when it is back"

    @property
    def has_unheard(self) -> bool:
        return any(not message.heard_at for message in self.messages)

    @property
    def end_of_last_words(self) -> str:
        """A question comes last."""
        words = self.run.last_words
        return words if len(words) <= _LAST_WORDS_SHOWN else f"…{words[-_LAST_WORDS_SHOWN:]}"

    @property
    def todos_done(self) -> int:
        return sum(todo["status"] == "completed" for todo in self.run.todos)

    @property
    def todo_in_hand(self) -> str:
        return next((todo["text"] for todo in self.run.todos if todo["status"] == "in_progress"), "")


def is_stop_flag(item: Request) -> bool:
    """Whether it says that a coding agent has stopped and waits for its user."""
    return item.kind == Kind.FLAG and item.preview.startswith("waiting-for-user: ")


def overviews(who: Principal, runs: Sequence[Run]) -> list[Overview]:
    """With the same few queries for any number of runs."""
    if not runs:
        return []
    waiting, latest = _waiting(who, runs), _latest(who, runs)
    wanted = [each for run in runs for each in waiting[run.agent_id, run.session][:_WAITING_SHOWN]]
    wanted += [call for call, _ in latest.values() if call]
    rows = access.requests(who).for_lists().annotate(failed=FAILED).in_bulk(wanted)
    # The unheard, and the last thing that each run was told unless that was a prompt.
    worth_showing = Q(heard_in="") | Q(id__in=[message for _, message in latest.values() if message])
    messages = defaultdict(list)
    for message in RunMessage.objects.filter(worth_showing, run__in=runs, sender__gt="").order_by("id"):
        messages[message.run_id].append(message)

    def overview(run: Run) -> Overview:
        ids = waiting[run.agent_id, run.session]
        first = [rows[each] for each in ids[:_WAITING_SHOWN]]
        last_call = rows[call] if (call := latest[run.id][0]) else None
        return Overview(run, who, first, len(ids) - len(first), last_call, messages[run.id])

    return list(map(overview, runs))


def _waiting(who: Principal, runs: Sequence[Run]) -> dict[tuple[int, str], list[UUID]]:
    of_these = {"agent__in": {run.agent_id for run in runs}, "session__in": {run.session for run in runs}}
    pending = access.requests(who).pending().filter(**of_these).most_urgent_first()
    found = defaultdict(list)
    for request_id, agent_id, session in pending.values_list("id", "agent", "session"):
        found[agent_id, session].append(request_id)
    return found


def _latest(who: Principal, runs: Sequence[Run]) -> dict[UUID, tuple[UUID | None, UUID | None]]:
    """For each run, the ids of its last call that no longer waits, and of the last thing that it was told."""
    calls = access.requests(who).of_outer_run().filter(kind=Kind.ACTION).exclude(status=Status.PENDING)
    told = RunMessage.objects.filter(run=OuterRef("id"))
    last = (Subquery(each.order_by("-id").values("id")[:1]) for each in (calls, told))
    found = access.runs(who).filter(id__in=[run.id for run in runs]).values_list("id", *last)
    return {run_id: (call, message) for run_id, call, message in found}
