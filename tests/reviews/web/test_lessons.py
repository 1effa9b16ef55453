"""Teaching from the card and from Insights, the lessons on the Grants page, and grants for any record."""

import json
import re

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from audit.models import Entry
from audit.trail import COMMAND_LINE
from reviews.models import Agent, Lesson
from reviews.web.history import grants
from reviews.workflow.agents import add_agent
from tests.support.cast import Caller, person, set_policy, shell

STATUS = shell("shopctl status")


@pytest.fixture(autouse=True)
def _coding_agents(db):
    set_policy('[inspection]\nrate = ["*"]')


def words(page):
    return " ".join(strip_tags(page.text).split())


def press(client, page, label, **data):
    """Sends the form of the first button with this label, as a browser would."""
    button = re.search(rf"<button([^>]*)>{label}</button>", page.text)
    form = re.findall(r"<form([^>]*)>", page.text[: button.start()])[-1]
    given = dict(re.findall(r'(\w+)="([^"]*)"', form + button[1]))
    data |= {given["name"]: given["value"]} if "name" in given else {}
    address = given.get("formaction") or given.get("action") or page.request["PATH_INFO"]
    return client.post(address, data, follow=True)


def buttons(client, person):
    client.force_login(person)
    table = client.get("/grants").text.partition("<table")[2].partition("</table>")[0]
    return re.findall(r"<button[^>]*>(.*?)<", table)


def trail():
    entries = Entry.objects.filter(type__startswith="lesson.").order_by("seq")
    return [f"{each.type} by {each.actor_name}" for each in entries]


@pytest.mark.parametrize(("label", "effect"), [("This only reads", "read"), ("This is routine here", "run")])
def test_an_owner_teaches_on_the_card_and_takes_it_back(desk, reviewer, as_agent, label, effect):
    Agent.objects.update(owner=reviewer)
    request = as_agent.submit(**STATUS)
    card = desk.get(request["url"])
    assert "approves this call, and agent need not ask about shopctl status in shop again" in words(card)
    press(desk, card, label)
    assert as_agent.read(request)["status"] == "approved"
    again = as_agent.submit(**STATUS)
    assert (again["proceed"], again["inspection"]["effects"][0]["effect"]) == (True, effect)

    listed = desk.get("/grants")
    assert "For agent in /home/dev/shop · Taught by reviewer" in words(listed)
    assert "Nothing has been taught" in press(desk, listed, "Take back").text
    assert "may have been taken back" in press(desk, listed, "Take back").text
    assert not as_agent.submit(**STATUS)["proceed"]
    assert trail() == ["lesson.taught by reviewer", "lesson.forgotten by reviewer"]


def test_a_reviewer_suggests_and_an_admin_accepts_and_widens(desk, reviewer, admin, viewer, as_agent):
    request, second = as_agent.submit(**STATUS), person("second", "reviewer")
    assert "approves this call, and suggests to an admin" in words(desk.get(request["url"]))
    decided = desk.post(
        f"{request['url']}/decide", {"decision": "teach_read"}, headers={"HX-Request": "true"}
    )
    assert "and suggested as a lesson" in json.loads(decided["HX-Trigger-After-Swap"])["decided"]["said"]
    assert [buttons(desk, each) for each in (viewer, reviewer, second)] == [[], ["Take back"], []]
    for change in ("accept", "widen", "forget"):
        desk.post(f"/lessons/{Lesson.objects.get().pk}/{change}")
    assert not as_agent.submit(**STATUS)["proceed"]

    assert buttons(desk, admin) == ["Accept", "Dismiss"]
    assert "Reviewers have suggested 1 lesson " in words(desk.get("/suggestions"))
    accepted = press(desk, desk.get("/grants"), "Accept")
    colleagues = Caller(add_agent("other", by=COMMAND_LINE))
    assert [each.submit(**STATUS)["proceed"] for each in (as_agent, colleagues)] == [True, False]
    assert "For all agents, in any project named shop" in words(press(desk, accepted, "Widen to all agents"))
    places = ({"root": f"/home/eve/{name}"} for name in ("shop", "blog"))
    assert [colleagues.submit(**STATUS | {"workspace": each})["proceed"] for each in places] == [True, False]
    assert trail() == ["lesson.suggested by reviewer", "lesson.taught by admin", "lesson.widened by admin"]


def test_teaching_what_was_suggested_accepts_it(as_agent, as_reviewer, as_admin):
    for who, request in [(each, as_agent.submit(**STATUS)) for each in (as_reviewer, as_admin, as_reviewer)]:
        assert who.decide(request, "approve", teach="read").status_code == 200
    assert Lesson.objects.get().in_force


def test_nobody_else_finds_an_owners_lessons_or_what_they_could_teach(desk, as_agent):
    Agent.objects.update(owner=(owner := person("owner", "reviewer")))
    Caller(owner).decide(as_agent.submit(**STATUS), "approve", teach="read")
    untaught = as_agent.submit(**shell("shopctl sync"))
    Caller(add_agent("everyones", by=COMMAND_LINE)).submit(**shell("blogctl sync"))
    seen = desk.get("/grants").text + desk.get("/insights").text
    assert "blogctl" in seen and "shopctl" not in seen
    assert desk.post(f"{untaught['url']}/teach/0", {"effect": "run"}).status_code == 404
    desk.post(f"/lessons/{Lesson.objects.get().pk}/forget")
    assert Lesson.objects.count() == 1


def test_insights_lists_what_to_teach_next_and_leads_to_one_press(client, admin, as_admin, as_agent):
    def listed():
        rows = client.get("/insights").context["to_teach"]
        return {(row.part.subject, *row.part.warnings, row.waits, row.rejected): row.path for row in rows}

    tool = shell("", client="claude", tool="mcp__crm__frobnicate", args={})
    lines = ["shopctl sync --force", "shopctl status", "shopctl status -v", "shopctl sync; shopctl status"]
    for line in [*lines, "git push", "eval $X"]:
        as_admin.decide(as_agent.submit(**shell(line)), "reject" if "force" in line else "approve")
    waiting = [as_agent.submit(**tool) for _ in range(2)]
    client.force_login(admin)
    rows = listed()
    status, unknown_tool = ("shopctl status", 3, 0), ("mcp__crm__frobnicate", 2, 0)
    assert list(rows) == [status, unknown_tool, ("shopctl sync", 1, 0), ("shopctl sync", "force", 1, 1)]
    assert rows[unknown_tool] == f"/requests/{waiting[1]['id']}"

    page = client.get(rows[status])
    assert client.post(rows[status], {"effect": "destroy"}).status_code == 400
    for _ in range(2):  # a double click
        assert "shopctl status only reads" in words(press(client, page, "This only reads"))
    assert trail() == ["lesson.taught by admin"]
    assert status not in listed()
    assert [as_agent.submit(**each)["proceed"] for each in (STATUS, shell("shopctl sync"))] == [True, False]


@pytest.mark.parametrize(
    ("label", "any_order"), [("Allow for this run", False), ("Allow for any record", True)]
)
def test_a_grant_from_the_card_ties_ids_unless_any_record_is_chosen(desk, as_agent, label, any_order):
    def refund(order, amount):
        return as_agent.submit(session="run", args={"order_id": order, "amount": amount})

    card = desk.get(refund("A-1", 40)["url"])
    assert "order_id only A-1" in words(card) and "the same, but with any order_id." in words(card)
    press(desk, card, label)
    others = [("A-1", 30), ("A-2", 30), ("A-2", 50)]
    assert [refund(*each)["proceed"] for each in others] == [True, any_order, False]
    assert ("any order_id" in desk.get("/grants").text) == any_order
    assert "any record" not in desk.get(as_agent.submit(session="other", args={"amount": 5})["url"]).text


def test_turning_a_page_of_grants_keeps_the_page_of_lessons(desk, as_agent, monkeypatch):
    monkeypatch.setattr(grants, "_PAGE", 1)
    for session in ("one", "other"):
        press(desk, desk.get(as_agent.submit(session=session)["url"]), "Allow for this run")
    assert 'href="?lessons=2&amp;page=2"' in desk.get("/grants?lessons=2").text


def test_the_toast_names_what_was_taught(desk, reviewer, as_agent):
    Agent.objects.update(owner=reviewer)
    address = reverse("request-decide", args=[as_agent.submit(**STATUS)["id"]])
    answer = desk.post(address, {"decision": "teach_read"}, headers={"HX-Request": "true"})
    assert "Approved, and taught: shopctl status" in answer["HX-Trigger-After-Swap"]
