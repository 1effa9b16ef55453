"""Counting what rules with a budget have let through."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from reviews.models import BudgetUse, Request
from reviews.policy.conditions import look_up, type_of
from reviews.policy.schema import Budget
from reviews.text import exact_json

_WINDOWS = {"hour": timedelta(hours=1), "day": timedelta(days=1)}
_SESSIONS_KEPT = timedelta(days=90)
_EXACT = Context(prec=80, rounding=ROUND_CEILING)
_MOST_SHOWN = 20


class Used(NamedTuple):
    agent: str
    session: str | None
    calls: int
    total: Decimal


def spend(budgets: tuple[tuple[str, Budget], ...], request: Request, now: datetime) -> str:
    """Inside a write transaction: count the call against each budget, or against none and say why."""
    uses = []
    for rule, budget in budgets:
        named = f'the budget of rule "{rule}" ({budget})'
        amount = _amount(request.proposed_args or {}, budget.sum) if budget.sum else Decimal(0)
        if amount is None:
            return f"{budget.sum} is negative or no number, so it cannot count against {named}"
        session = request.session if budget.per == "session" else None
        account = _account(rule, budget, session)
        last, calls, total = _so_far(
            BudgetUse.objects.filter(account=account, agent=request.agent), budget, now
        )
        if calls + 1 > (budget.calls or calls + 1) or _EXACT.add(total, amount) > Decimal(
            str(budget.up_to or 0)
        ):
            return f"it would pass {named}"
        before = Decimal(last.total if last else 0)
        uses.append(
            BudgetUse(
                account=account,
                agent=request.agent,
                rule=rule,
                session=session,
                at=max(now, last.at) if last else now,  # the order must hold even if the clock steps back
                calls=(last.calls if last else 0) + 1,
                total_before=str(before),
                total=str(_EXACT.add(before, amount)),
            )
        )
    BudgetUse.objects.bulk_create(uses)
    return ""


def used_so_far(rule: str, budget: Budget) -> list[Used]:
    """For each agent, or each of the last day's sessions, that has used some of it."""
    now = timezone.now()
    recent = BudgetUse.objects.filter(rule=rule, at__gt=now - _WINDOWS.get(budget.per, _WINDOWS["day"]))
    spenders = (
        recent.values_list("account", "agent", "agent__name", "session").distinct().order_by("agent__name")
    )
    return [
        Used(name, session, *_so_far(BudgetUse.objects.filter(account=account, agent=agent), budget, now)[1:])
        for account, agent, name, session in spenders[:_MOST_SHOWN]
        if account == _account(rule, budget, session if budget.per == "session" else None)
    ]


def old_uses() -> QuerySet[BudgetUse]:
    """Those that no budget looks back to."""
    now = timezone.now()
    rolling = BudgetUse.objects.filter(session=None, at__lt=now - 2 * _WINDOWS["day"])
    living = BudgetUse.objects.filter(at__gte=now - _SESSIONS_KEPT).values("account")
    return rolling | BudgetUse.objects.filter(at__lt=now - _SESSIONS_KEPT).exclude(account__in=living)


def _account(rule: str, budget: Budget, session: str | None) -> str:
    return hashlib.sha256(json.dumps([rule, budget.sum, session]).encode()).hexdigest()


def _amount(args: Mapping[str, Any], path: str) -> Decimal | None:
    value = look_up(args, path)
    return Decimal(exact_json.dumps(value)) if type_of(value) == "number" and value >= 0 else None


def _so_far(
    uses: QuerySet[BudgetUse], budget: Budget, now: datetime
) -> tuple[BudgetUse | None, int, Decimal]:
    """The last use of all, and the calls and the sum within the budget's period."""
    uses = uses.order_by("at", "calls")
    last = uses.last()
    first = (
        last and (uses.filter(at__gt=now - _WINDOWS[budget.per]) if budget.per in _WINDOWS else uses).first()
    )
    if not (last and first):
        return last, 0, Decimal(0)
    return (
        last,
        last.calls - first.calls + 1,
        _EXACT.subtract(Decimal(last.total), Decimal(first.total_before)),
    )
