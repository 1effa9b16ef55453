from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from learning.insights.causes import Asking, asking_by_agent
from learning.insights.figures import MOST_ROWS, PERIODS, Figures, Saving
from learning.models import State, Suggestion, Type
from reviews import access
from reviews.access import Principal
from reviews.models.people import Role
from reviews.policy import store
from reviews.policy.learned import find
from reviews.policy.schema import Learned, Policy
from reviews.web.signed_in import SignedIn, principal

_USUAL_DAYS = 30


@require_safe
def insights(request: SignedIn) -> HttpResponse:
    days = next((days for days in PERIODS if str(days) == request.GET.get("days")), _USUAL_DAYS)
    who = principal(request)
    agents = access.agent_names(who)
    agent = asked if (asked := request.GET.get("agent", "")) in agents else ""
    figures, policy = Figures(who, days, agent), store.current().policy
    context = {
        "figures": figures,
        "savings": [(_name(saving, policy), saving) for saving in figures.savings],
        "asking": _with_suggestions(asking_by_agent(figures.in_period, MOST_ROWS), who, policy),
        "most_saved": max((saving.saved for saving in figures.savings), default=0),
        "most_rows": MOST_ROWS,
        "periods": PERIODS,
        "days": days,
        "period": PERIODS[days],
        "agents": agents,
        "agent": agent,
    }
    return render(request, "learning/insights.html", context)


def _with_suggestions(
    rows: list[Asking], who: Principal, policy: Policy
) -> list[tuple[Asking, Suggestion | None]]:
    """Each with the open suggestion that would spare its cause. Only admins can open one."""
    waiting = Suggestion.objects.under(policy).having(State.OPEN).filter(type=Type.POLICY, level="")
    offers = sorted(waiting, key=lambda each: -each.saves) if who.has_role(Role.ADMIN) else []

    def spares(change: Learned, row: Asking) -> bool:
        return bool(
            row.cause
            and row.cause.basis.startswith("threshold:")
            and change.lets_through
            and (change.agent, change.tool) == (row.agent, row.cause.tool)
            and (not change.does or row.cause.sort in change.does.sorts)
        )

    return [(row, next((each for each in offers if spares(each.change, row)), None)) for row in rows]


def _name(saving: Saving, policy: Policy) -> str:
    change = find(policy, saving.learned)
    return _decider(saving, policy) + (" (suspended)" if change and change.suspended else "")


def _decider(saving: Saving, policy: Policy) -> str:
    decider, _, which = saving.basis.partition(":")
    if decider == "grant":
        return "Grants for the rest of a run"
    if decider == "rule":
        return f"Rule “{which}”"
    if decider == "threshold":
        return f"{'Learned threshold' if saving.learned else 'Threshold'} for {which} risk"
    if decider == "learned":
        change = find(policy, which)
        return (
            f"Learned rule for {change.tool} by {change.agent}" if change else "A learned rule, since removed"
        )
    return f"The {which} floor"
