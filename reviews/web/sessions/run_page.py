"""One run: where it stands, what it has done, and its timeline."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from reviews import access
from reviews.access import Principal
from reviews.models import Agent, Run
from reviews.web.sessions import live
from reviews.web.sessions.overview import overviews
from reviews.web.sessions.summary import summary_of
from reviews.web.sessions.timeline import timeline_of
from reviews.web.signed_in import SignedIn, principal

_TASKS_SHOWN = 20


class RunQuery(forms.Form):
    name = forms.CharField(max_length=255, strip=False)
    agent = forms.CharField(max_length=255, required=False)
    after = forms.UUIDField(required=False)
    before = forms.UUIDField(required=False)


@require_safe
def run_page(request: SignedIn) -> HttpResponse:
    query = RunQuery(request.GET)
    if not query.is_valid():
        return redirect("sessions")
    who = principal(request)
    name, after, before = (query.cleaned_data[each] for each in ("name", "after", "before"))
    agents = _agents(who, name, query.cleaned_data["agent"])
    if len(agents) != 1:
        return render(
            request, "sessions/which.html", {"name": name, "agents": agents}, status=200 if agents else 404
        )
    [agent] = agents
    # None for someone who sees only the requests that a rule sent to their group.
    run = access.runs(who).with_states().with_revisions().filter(agent=agent, session=name).first()
    requests = access.requests(who).filter(session=name).narrowed_to(agent)

    def context() -> dict[str, Any]:
        timeline = timeline_of(who, requests, run, after=after, before=before)
        shown: dict[str, Any] = {
            "name": name,
            "agent": agent,
            "timeline": timeline,
            "count": requests.count(),
        }
        if not run:
            return shown | {"heading": requests.for_lists().latest("id").session_name}
        shown |= {"heading": run.name, "overview": overviews(who, [run])[0]}
        return shown if after or before else shown | {"summary": summary_of(who, requests), **_tasks(run)}

    return live.respond(request, "run", live.version_of([run]) if run else "", context)


def _agents(who: Principal, session: str, agent_name: str) -> list[Agent]:
    """Those with such a session, of which they may see something. A link may leave the agent out."""
    runs, requests = access.runs(who).filter(session=session), access.requests(who).filter(session=session)
    if not agent_name:
        ids = {*runs.values_list("agent", flat=True), *requests.values_list("agent", flat=True).distinct()}
        return list(Agent.objects.filter(id__in=ids).order_by("name"))
    named = Agent.objects.filter(name=agent_name)
    return [each for each in named if runs.filter(agent=each).exists() or requests.narrowed_to(each).exists()]


def _tasks(run: Run) -> dict[str, Any]:
    """What it was asked before its present task. The first often says most: later ones are "go on"."""
    prompts = run.messages.filter(sender="").exclude(text="").order_by("id")
    earlier = list(prompts.reverse()[1 : _TASKS_SHOWN + 1])[::-1]
    first = prompts.first() if earlier else None
    return {"first_task": first, "later_tasks": [each for each in earlier if each != first]}
