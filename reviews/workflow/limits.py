"""How much one agent may bring. The checks that count run inside the write transaction."""

import math
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from audit.db import rows
from reviews.errors import Refused
from reviews.models import Agent

MOST_OPEN = 10_000
_MINUTE = timedelta(minutes=1)


def refuse_if_spent(agent: Agent) -> None:
    """The same answer that the transaction would give, before a large body is read for nothing."""
    Allowance(agent.pk, timezone.now()).spend_post()


def spend_post(agent: Agent) -> "Allowance":
    """Inside a write transaction, for anything but requests, which share theirs."""
    allowance = Allowance(agent.pk, timezone.now())
    allowance.spend_post()
    allowance.save()
    return allowance


class Allowance:
    """One agent's room for posts and open requests, read once for a transaction."""

    def __init__(self, agent_id: int, now: datetime) -> None:
        self._agent_id, self._now = agent_id, now
        self._open: int | None = None
        self._began, self._posts = now, 0
        if settings.RATE_LIMIT:
            [agent] = rows.select(Agent, "WHERE id = %s", [agent_id])
            if agent.minute_began and timedelta(0) <= now - agent.minute_began < _MINUTE:
                self._began, self._posts = agent.minute_began, agent.minute_posts

    def spend_post(self) -> None:
        if settings.RATE_LIMIT and self._posts >= settings.RATE_LIMIT:
            wait = math.ceil((self._began + _MINUTE - self._now).total_seconds())
            detail = f"An agent may post {settings.RATE_LIMIT} times a minute. Wait {wait} s, or use batches."
            raise Refused("rate_limited", detail, retry_after=wait)
        self._posts += 1

    def spend_open(self, count: int) -> None:
        if not count:
            return
        if self._open is None:
            # The literal lets the planner use the partial index.
            query = "SELECT COUNT(*) FROM reviews_request WHERE status = 'pending' AND agent_id = %s"
            self._open = int(rows.run(query, [self._agent_id])[0][0])
        if self._open + count > MOST_OPEN:
            detail = f"An agent may have {MOST_OPEN:,} open requests. Withdraw some, or wait for decisions."
            raise Refused("rate_limited", detail, retry_after=30)
        self._open += count

    def save(self) -> None:
        if settings.RATE_LIMIT:
            began = connection.ops.adapt_datetimefield_value(self._began)
            query = "UPDATE reviews_agent SET minute_began = %s, minute_posts = %s WHERE id = %s"
            rows.run(query, [began, self._posts, self._agent_id])
