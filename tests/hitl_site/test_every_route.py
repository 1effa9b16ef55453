"""Walks every URL as a stranger, an agent and each role. A route that is not listed here fails the test."""

import re
import uuid

import pytest
from django.test import Client
from django.urls import get_resolver

from tests.support.cast import Caller, person
from tests.support.server import PASSWORD

EVERYONE = {"stranger", "agent", "viewer", "reviewer", "admin"}
PEOPLE = {"viewer", "reviewer", "admin"}
DECIDERS = {"reviewer", "admin"}
ADMINS = {"admin"}
AGENTS = {"agent"}

API = {
    "GET requests": PEOPLE | AGENTS,
    "POST requests": AGENTS,
    "POST requests/batch": AGENTS,
    "GET requests/*": PEOPLE | AGENTS,
    "GET requests/*/wait": PEOPLE | AGENTS,
    "POST requests/*/decision": DECIDERS,
    "POST requests/*/feedback": DECIDERS,
    "GET grants": DECIDERS,
    "POST grants/*/revoke": DECIDERS,
    "POST requests/*/withdraw": AGENTS,
    "POST requests/*/claim": AGENTS,
    "POST requests/*/outcome": AGENTS,
    "POST flags": AGENTS,
    "POST flags/clear": AGENTS,
    "POST notices": AGENTS,
    "POST agentwatch/events": AGENTS,
    "GET artifacts": AGENTS,
    "GET needs-you": PEOPLE,
    "GET audit": PEOPLE,
    "GET whoami": PEOPLE | AGENTS,
    "GET suggestions": ADMINS,
    "POST suggestions/*/accept": ADMINS,
    "POST suggestions/*/dismiss": ADMINS,
    "POST suggestions/*/undo": ADMINS,
}

_PAGES = [
    (EVERYONE, "login logout welcome/* healthz readyz api/v1/docs api/v1/openapi.json"),
    (EVERYONE, "login/second-step login/sso login/sso/callback"),
    (PEOPLE, "account/connect account/passkey account/authenticator account/recovery-codes"),
    (PEOPLE, "account/factors/*/remove"),
    (ADMINS, "settings/people/*/reset-factors settings/people/*/disconnect settings/people/second-factor"),
    (set(), "login/passkey"),  # only a passkey opens it
    (DECIDERS, "requests/*/confirm"),
    (set(), "slack/actions"),  # only Slack's signature opens it
    (
        PEOPLE,
        """/ account account/tokens tokens/*/revoke inbox/changes requests/* requests/*/presence
        requests/*/screenshot activity sessions session insights audit audit/export.jsonl audit/export.csv
        metrics api/v1/""",
    ),
    (DECIDERS, "inbox/bulk requests/*/reveal requests/*/decide requests/*/edit activity/*/feedback"),
    (DECIDERS, "requests/*/rule requests/*/form grants/*/revoke"),
    (PEOPLE, "grants"),
    (
        ADMINS,
        """inbox/sample settings/agents settings/agents/*/tokens settings/people settings/people/*
        settings settings/ settings/people/*/unlock
        settings/people/*/link settings/people/*/deactivate settings/people/*/reactivate settings/groups
        settings/groups/* settings/groups/*/remove policy policy/hold policy/change policy/rule
        policy/inspection policy/suggested/*/dismiss
        policy/settings policy/try policy/versions policy/versions/* policy/export suggestions
        suggestions/learn suggestions/*/effect suggestions/*/* settings/destinations
        settings/destinations/new/* settings/destinations/* settings/destinations/*/remove
        settings/destinations/*/test settings/destinations/tests/* settings/destinations/slack-members
        settings/destinations/slack-members/*/unlink settings/deliveries settings/deliveries/retry
        settings/deliveries/*/retry""",
    ),
]
PAGES = {route: who for who, routes in _PAGES for route in routes.split()}
PARAMETER = r"\(\?P<\w+>[^)]*\)|<[^>]+>"


def routes(patterns, prefix=""):
    for entry in patterns:
        whole = prefix + str(entry.pattern).strip("^$")
        yield from routes(entry.url_patterns, whole) if hasattr(entry, "url_patterns") else [whole]


def example(route):
    def value(found):
        return "accept" if "verb" in found[0] else "999999" if "int:" in found[0] else str(uuid.uuid4())

    return "/" + re.sub(PARAMETER, value, route)


@pytest.fixture(params=sorted(EVERYONE))
def visitor(request, agent):
    """Their name, an API caller with their token, and who they would sign in as."""
    user = person("visitor", request.param) if request.param in PEOPLE else None
    return request.param, Caller(agent if request.param == "agent" else user), user


def test_every_api_route_admits_exactly_those_it_is_for(visitor, client):
    name, caller, _ = visitor
    found = {}
    for path, operations in client.get("/api/v1/openapi.json").json()["paths"].items():
        path = path.removeprefix("/api/v1")
        for method in map(str.upper, operations):
            status = caller.call(method, re.sub(r"{\w+}", str(uuid.uuid4()), path)).status_code
            assert status < 500
            found[f"{method} {re.sub(r'{[a-z_]+}', '*', path[1:])}"] = status not in (401, 403)
    assert found == {route: name in who for route, who in API.items()}


def test_every_page_admits_exactly_those_it_is_for(visitor):
    name, caller, user = visitor
    api_routes = {f"api/v1/{route.split()[1]}" for route in API}
    found = {}
    for route in routes(get_resolver().url_patterns):
        if (listed := re.sub(PARAMETER, "*", route) or "/") in api_routes:
            continue
        client = Client(headers={"Authorization": f"Bearer {caller.token}"} if caller.token else {})
        if user:
            client.post("/login", {"username": user.username, "password": PASSWORD})
        answers = [client.get(example(route)), client.post(example(route))]
        assert all(answer.status_code != 500 for answer in answers)
        found[listed] = any(
            answer.status_code not in (401, 403, 405) and not answer.get("Location", "").startswith("/login?")
            for answer in answers
        )
    assert found == {route: name in who for route, who in PAGES.items()}
