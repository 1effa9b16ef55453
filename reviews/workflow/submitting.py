"""New actions, questions and handoffs."""

from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field
from threading import Lock
from typing import NamedTuple

from django.utils import timezone

from audit import trail
from audit.db import rows
from audit.db.writing import is_writing, write_transaction
from reviews.access import Principal
from reviews.delivery import outbox
from reviews.errors import Refused
from reviews.intake.bodies import Submission
from reviews.intake.drafting import draft
from reviews.live import hints
from reviews.models import Agent, CorrelationId, Request, Screenshot
from reviews.workflow import events
from reviews.workflow.applying_policy import PolicyInForce
from reviews.workflow.closing import pass_on_spot_checks, record_decisions
from reviews.workflow.limits import Allowance

Key = tuple[int, str, str]
_FULL_GROUP = 100  # requests; more would share little, and keep decisions waiting for their turn


class Submitted(NamedTuple):
    request: Request
    is_new: bool


@dataclass
class _Post:
    agent: Agent
    drafts: list[tuple[Request, Submission]]
    block_because: str
    result: Future[list[Submitted]] = field(default_factory=Future)


_waiting: deque[_Post] = deque()
_leading = Lock()


def submit(by: Principal, submissions: Sequence[Submission], *, block_because: str = "") -> list[Submitted]:
    """Store all of them or none, and return once that is committed.

    Posts that arrive while one is being written share the next transaction, and so its reads and its
    flush to disk: whichever thread gets the turn writes for those that have waited longest.
    """
    if is_writing():
        raise RuntimeError("`submit` opens its own transaction, which other threads' posts may share.")
    post = _Post(by.agent, [(draft(by.agent, sent), sent) for sent in submissions], block_because)
    _waiting.append(post)
    while not post.result.done():
        with _leading:
            if not post.result.done():
                _write_together(_next_group())
    return post.result.result()


def _next_group() -> list[_Post]:
    group, size = [], 0
    while _waiting and size < _FULL_GROUP:
        group.append(_waiting.popleft())
        size += len(group[-1].drafts)
    return group


def _write_together(posts: list[_Post]) -> None:
    try:
        with write_transaction():
            outcomes = _Transaction(posts).run()
    except Exception as error:
        for post in posts:
            post.result.set_exception(error)
        return
    for post, outcome in zip(posts, outcomes, strict=True):
        if isinstance(outcome, Refused):
            post.result.set_exception(outcome)
        else:
            post.result.set_result(outcome)


def _key(request: Request) -> Key:
    return (request.agent_id, request.session, request.key)


class _Transaction:
    """One transaction's posts. Each is accepted or refused by itself."""

    def __init__(self, posts: list[_Post]) -> None:
        now = timezone.now()
        self._posts = posts
        self._treater = PolicyInForce(now)
        self._allowances = {
            agent_id: Allowance(agent_id, now) for agent_id in {post.agent.pk for post in posts}
        }
        self._by_key = _stored([request for post in posts for request, _ in post.drafts if request.key])
        self._accepted: list[tuple[Request, Submission]] = []

    def run(self) -> list[list[Submitted] | Refused]:
        outcomes: list[list[Submitted] | Refused] = []
        for post in self._posts:
            try:
                outcomes.append(self._accept(post))
            except Refused as refusal:
                outcomes.append(refusal)
        for allowance in self._allowances.values():
            allowance.save()
        if self._accepted:
            store_new([request for request, _ in self._accepted])
            self._store_attachments()
        return outcomes

    def _accept(self, post: _Post) -> list[Submitted]:
        allowance = self._allowances[post.agent.pk]
        allowance.spend_post()
        results, fresh, keyed = [], [], dict[Key, Request]()
        for request, sent in post.drafts:
            earlier = self._by_key.get(_key(request)) or keyed.get(_key(request))
            if earlier is None:
                fresh.append((request, sent))
                if request.key:
                    keyed[_key(request)] = request
            elif earlier.fingerprint != request.fingerprint:
                detail = f"This key was used in this session for something else, {earlier.id}. Use a new key."
                raise Refused("key_conflict", detail)
            results.append(Submitted(earlier or request, earlier is None))
        for request, sent in fresh:
            self._treater.treat(request, sent, block_because=post.block_because)
        try:
            allowance.spend_open(sum(request.is_pending for request, _ in fresh))
        except Refused:
            pass_on_spot_checks([request for request, _ in fresh])
            raise
        self._by_key |= keyed
        self._accepted += fresh
        return results

    def _store_attachments(self) -> None:
        ids = []
        for request, sent in self._accepted:
            for value in set(request.correlation.values()):
                ids.append(rows.new(CorrelationId, request_id=request.id, value=value))
            if sent.handoff and sent.handoff.screenshot:
                Screenshot.objects.create(request=request, **asdict(sent.handoff.screenshot))
        rows.insert(ids)


def _stored(keyed: list[Request]) -> dict[Key, Request]:
    keys = defaultdict(list)
    for request in keyed:
        keys[request.agent, request.session].append(request.key)
    found = {}
    for (agent, session), wanted in keys.items():
        # The first condition is the unique index's own; without it the planner cannot use that index.
        slots = ", ".join(["%s"] * len(wanted))
        clauses = f"WHERE key > '' AND key IN ({slots}) AND agent_id = %s AND session = %s"
        for earlier in rows.select(Request, clauses, [*wanted, agent.pk, session]):
            earlier.agent = agent
            found[_key(earlier)] = earlier
    return found


def store_new(requests: list[Request]) -> None:
    """Rows, audit entries and owed notices, together."""
    rows.insert(requests)
    entries, settled = [], []
    for request in requests:
        entries.append(events.created(request))
        if not request.is_pending:
            entries.append(events.decided(request, by=events.POLICY))
            settled.append(request)
    record_decisions(settled, by=events.POLICY)
    trail.append(entries)
    outbox.created(requests)
    if len(settled) < len(requests):
        hints.changed()
