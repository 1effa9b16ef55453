"""What each earlier release stored opens with today's code. Today's side is seen only from outside."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import httpx
import pytest

from tests.client.coding_agents import output
from tests.reviews.delivery.fake_push import PushService
from tests.reviews.delivery.fakes import Receiver
from tests.support.server import PASSWORD, ROOT, until

from . import history
from .calls import assert_treated_as
from .history import SECRETS, decide, post
from .release import FirstRelease, answers
from .second_release import SecondRelease, in_the_run, on_the_laptop

WAYS = ["upgraded", "restored"]
# The message and the offer are worded on each reading, and a restore ends approvals.
MAY_DIFFER = {"upgraded": {"message", "grant_offer"}, "restored": {"message", "grant_offer", "claim_by"}}
AS_A_CARD = {"HX-Request": "true", "HX-Target": "card"}
STATUSES = {"pending", "auto_approved", "approved", "edited", "answered", "done", "rejected", "blocked"}
STATUSES |= {"expired", "withdrawn", "cleared"}


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as fake:
        yield fake


@pytest.fixture(scope="module")
def release(version, release_code, tmp_path_factory, receiver):
    folder = tmp_path_factory.mktemp("released")
    if version == "0.1":
        yield FirstRelease(release_code, folder, receiver)
        return
    with PushService() as push_service:
        yield SecondRelease(release_code, folder, receiver, push_service)


@pytest.fixture(scope="module", params=WAYS)
def way(request):
    return request.param


@pytest.fixture(scope="module")
def opened(way, release, blank, tmp_path_factory):
    """Today's servers on what the release left, by installation. They start side by side, to save time."""
    with ExitStack() as servers:

        def start(installation, folder):
            return servers.enter_context(closing(installation.open(way, folder, blank))).start()

        folders = [tmp_path_factory.mktemp(way) for _ in release.installations]
        with ThreadPoolExecutor() as pool:
            started = list(pool.map(start, release.installations, folders))
        yield dict(zip(release.installations, started, strict=True))


@pytest.fixture(scope="module")
def today(opened, release):
    """Today's server on the used installation. `first_answers` are from before any test changed it."""
    server = opened[release.used]
    server.first_answers = answers(server)
    return server


def released_part(now, then):
    """Today's object without the fields that were added since."""
    if not (isinstance(now, dict) and isinstance(then, dict)):
        return now
    # What an agent or a person wrote can gain nothing.
    whole = {"args", "proposed_args", "answer", "data"}
    return {
        name: now[name] if name in whole else released_part(now[name], then[name])
        for name in then
        if name in now
    }


def assert_kept(now, then, *, but=()):
    by_id = {each["id"]: each for each in now}
    for each in then:
        expected = {name: value for name, value in each.items() if name not in but}
        found = released_part(by_id.get(each["id"]), expected)
        assert found == expected
        assert json.dumps(found) == json.dumps(expected), "The keys are in another order"


def assert_masked(text):
    assert [secret for secret in SECRETS if secret in text] == []


def page(server, path, **query):
    text = server.signed_in("reviewer").get(path, params=query).raise_for_status().text
    assert_masked(text)
    return text


def missing_from(text, ids):
    return [name for name, request_id in ids.items() if request_id not in text]


def test_the_release_made_what_these_tests_rely_on(release, version):
    requests = release.answers["requests"]
    assert {each["status"] for each in requests} == STATUSES
    assert {each["kind"] for each in requests} == {"action", "question", "handoff", "flag"}
    assert {each["status"] for each in release.answers["suggestions"]} == {"accepted", "open"}
    reasons = {each["why"] for each in requests}
    assert "learned rule for restock by coder" in reasons
    assert ('rule "read-only shell commands"' in reasons) == (version == "0.1")
    for installation in release.installations:
        underrated = {"tool": "Bash", "args": {"command": "rm -rf ~/"}, "risk": "low"}
        assert installation.treatments[str(underrated)]["proceed"] == (version == "0.1")


def test_the_api_gives_people_what_it_gave_before(today, release, way):
    now, then = today.first_answers, release.answers
    assert len(now["requests"]) == len(then["requests"])
    assert_kept(now["requests"], then["requests"], but=MAY_DIFFER[way])
    assert_kept(now["suggestions"], then["suggestions"], but={"reason", "warning", "evidence"})
    assert_kept(now["artifacts"], then["artifacts"])
    assert list(map(released_part, now["audit"], then["audit"])) == then["audit"]
    assert_masked(json.dumps([now["requests"], now["audit"]]))


def test_an_agent_gets_its_real_values_back(today, release, way):
    then = json.dumps(release.answers["agent's requests"])
    assert all(secret in then for secret in SECRETS)
    if way == "restored":  # a backup leaves out what was typed as secret
        then = then.replace(json.dumps(history.TYPED_SECRET), "null")
    assert_kept(today.first_answers["agent's requests"], json.loads(then), but=MAY_DIFFER[way])


@pytest.mark.only(version="0.2")
def test_a_phone_is_still_told(today, release):
    """It comes before the tests that post many calls, whose pushes would be folded into a digest."""
    asked = post(today, "payroll", "requests", tool="pay", args={"to": "Grace"}, risk="critical")
    until(lambda: asked["id"] in json.dumps(release.phone.pushes), what="the push")


def test_tokens_roles_and_holds_are_as_they_were(today):
    roles = {name: today.api(name).get("whoami").json()["role"] for name in ("admin", "second", "viewer")}
    assert roles == {"admin": "admin", "second": "reviewer", "viewer": "viewer"}
    assert today.api("revoked").get("whoami").status_code == 401
    assert post(today, "held", "requests", tool="look", risk="safe")["status"] == "pending"


def test_every_card_opens_with_its_secrets_masked(today, release):
    titles = {each["id"]: each["summary"] for each in release.answers["requests"]}
    for name, request_id in (release.closed | release.waiting).items():
        card = today.signed_in("reviewer").get(f"/requests/{request_id}", headers=AS_A_CARD)
        assert card.status_code == 200, name
        assert_masked(card.text)
        if titles[request_id].startswith("Load the nightly file"):
            assert "nightly.sql" in card.text and "until Friday" in card.text, name
    for name, words in {"refund": "A-1042", "choice": "us-east-1", "handoff": "Sign in to the shop"}.items():
        assert words in page(today, f"/requests/{release.waiting[name]}")
    screenshot = today.signed_in("reviewer").get(f"/requests/{release.waiting['handoff']}/screenshot")
    assert screenshot.content == base64.b64decode(history.HANDOFF["handoff"]["screenshot"])


def test_the_lists_show_every_request_with_its_secrets_masked(today, release):
    assert missing_from(page(today, "/", agent="support"), release.waiting) == []
    tabs = ("notify", "auto", "decided", "undecided")
    activity = "".join(page(today, "/activity", show=tab, agent="support") for tab in tabs)
    assert missing_from(activity, release.closed) == []
    sessions = page(today, "/sessions")
    for session, ids in {"closed-run": release.closed, "waiting-run": release.waiting}.items():
        assert session in sessions
        assert missing_from(page(today, "/session", name=session), ids) == []
    assert release.waiting["refund"] in page(today, "/sessions", q="trace-7")
    assert_masked(today.api("reviewer").get("needs-you").raise_for_status().text)


def test_the_other_pages_show_what_was_set_up(today):
    for path, words in {
        "/policy": "large refunds",
        "/policy/versions/1": "no dropping",
        "/suggestions": "relabel",
        "/insights": "restock",
        "/audit?session=closed-run": "support",
        "/settings/agents": "coder",
        "/settings/people": "outsider",
        "/settings/groups": "finance",
        "/settings/destinations": "hook",
        "/settings/deliveries": "hook",
    }.items():
        text = today.signed_in("admin").get(path).raise_for_status().text
        assert words in text, path
        assert_masked(text)


def test_what_waited_can_be_decided_and_claimed_and_the_trail_verifies(today, release, receiver, way):
    ids = release.to_decide

    def refusal(who, request_id, verb, **body):
        return today.api(who).post(f"requests/{request_id}/{verb}", json=body).json().get("code")

    def claim(request_id):
        return post(today, "support", f"requests/{request_id}/claim", claim="today")["args"]

    again = post(today, "support", "requests", **history.WITH_SECRETS, session="deciding-run", key="secrets")
    assert again["id"] == ids["secrets"]
    masked = today.api("reviewer").get(f"requests/{ids['secrets']}").json()["args"]
    decide(today, ids["secrets"], "edit", args=masked | {"host": "db-3"})
    assert claim(ids["secrets"]) == history.WITH_SECRETS["args"] | {"host": "db-3"}

    assert refusal("reviewer", ids["refund"], "decision", decision="edit", args={"amount": 901}) == "invalid"
    decide(today, ids["refund"], "approve")
    assert claim(ids["refund"]) == history.REFUND["args"]

    half = ids["half approved"]
    assert refusal("reviewer", half, "decision", decision="approve") == "already_approved"
    assert refusal("outsider", half, "decision", decision="approve") == "forbidden"
    assert decide(today, half, "approve", by="second")["proceed"]

    assert decide(today, ids["mail"], "reject")["status"] == "rejected"
    assert decide(today, ids["choice"], "answer", answer="us-east-1")["answer"] == "us-east-1"
    assert refusal("reviewer", ids["form"], "decision", decision="answer", answer={}) == "invalid"
    assert decide(today, ids["form"], "answer", answer={"seats": 2})["answer"] == {"seats": 2}
    assert decide(today, ids["handoff"], "done", steps=history.STEPS)["status"] == "done"
    assert (
        post(today, "support", "flags", **history.flag("deciding-run", "deciding-run"))["id"] == ids["flag"]
    )
    assert decide(today, ids["flag"], "done")["status"] == "done"

    if way == "upgraded":
        assert claim(release.closed["unclaimed"]) == history.REFUND["args"]
    else:
        assert refusal("support", release.closed["unclaimed"], "claim", claim="today") == "already_claimed"
    assert refusal("support", release.closed["spent"], "claim", claim="today") == "already_claimed"

    # The receiver keeps only events that are signed with the secret that the release sealed.
    def told_closed():
        return {event["data"]["url"] for event in receiver.events if event["type"] == "request.closed"}

    until(lambda: f"{today.url}/requests/{ids['secrets']}" in told_closed(), what="the webhook")
    assert_masked(json.dumps(receiver.events))

    verified = today.hitl("audit", "verify", "--checkpoint", release.checkpoint).stdout
    assert "intact" in verified and "agrees with the checkpoint" in verified
    assert "another secret key" not in verified


def test_calls_are_treated_as_before_also_after_importing_the_policy_file(today, release):
    assert_treated_as(release.used.treatments, today)
    today.hitl("policy", "import", release.policy_file)
    assert_treated_as(release.used.treatments, today)


def test_the_open_suggestion_can_be_accepted(today, release):
    call = {"tool": "relabel", "args": {"count": 3}}
    assert not post(today, "coder", "requests", **call)["proceed"]
    post(today, "admin", f"suggestions/{release.open_suggestion}/accept")
    assert post(today, "coder", "requests", **call)["proceed"]


@pytest.mark.only(version="0.1")
def test_with_no_saved_policy_calls_are_treated_as_before_and_then_as_the_file_says(opened, release):
    unused = opened[release.unused]
    assert_treated_as(release.unused.treatments, unused)
    unused.hitl("policy", "import", release.policy_file)
    assert_treated_as(release.used.treatments, unused)


@pytest.mark.only(version="0.2")
def test_grants_hold_no_more_widely_and_a_restore_keeps_only_those_that_refuse(today, way):
    covered = [
        in_the_run(today, "discount", record="C-881", amount=30),
        on_the_laptop(today, "git push origin fix/a"),
    ]
    giver = "reviewer" if way == "upgraded" else None
    assert [(each["granted_by"], each["proceed"]) for each in covered] == [(giver, bool(giver))] * 2
    not_covered = [
        in_the_run(today, "discount", record="C-881", amount=400),
        in_the_run(today, "discount", record="C-999", amount=30),
        on_the_laptop(today, "git push --force origin fix/a"),
        on_the_laptop(today, "git push origin main"),
        in_the_run(today, "close_account", risk="safe", record="C-2"),  # a person rejected it
    ]
    assert [each["status"] for each in not_covered] == ["pending"] * 5
    refused = [in_the_run(today, "close_account", record="C-1"), on_the_laptop(today, "npm publish")]
    assert [each["status"] for each in refused] == ["blocked"] * 2
    assert "close_account" in page(today, "/grants")


@pytest.mark.only(version="0.2")
def test_a_budget_remembers_what_was_spent(today):
    assert [in_the_run(today, "credit", amount=amount)["proceed"] for amount in (31, 30)] == [False, True]


@pytest.mark.only(version="0.2")
def test_a_teams_requests_are_still_its_own(today, release):
    path = f"requests/{release.of_the_team}"
    assert [today.api(name).get(path).status_code for name in ("reviewer", "outsider")] == [200, 404]


@pytest.mark.only(version="0.2")
def test_a_second_factor_is_still_asked_for_and_taken(today, release):
    for code in (release.app.code(1), release.recovery_code):
        with httpx.Client(base_url=today.url, timeout=70, verify=False, trust_env=False) as browser:
            browser.headers["X-CSRFToken"] = browser.get("/login").cookies["csrftoken"]
            browser.post("/login", data={"username": "careful", "password": PASSWORD})
            assert not browser.get("/account").is_success
            browser.post("/login/second-step", data={"code": code})
            assert browser.get("/account").is_success


@pytest.mark.only(version="0.2", way="upgraded")
@pytest.mark.parametrize("client", ["as released", "upgraded"])
def test_the_hooks_that_it_connected_keep_working(today, release, client):
    def waiting(session):
        listed = today.api("laptop").get("requests", params={"session": session, "status": "pending"})
        return listed.raise_for_status().json()["items"]

    with release.at_home(release.code if client == "as released" else ROOT):
        for agent in release.coding_agents(today):
            routine, risky = (
                agent.fire(agent.before, **agent.call(command=command))
                for command in ("git status", "npm publish")
            )
            assert "deny" not in json.dumps(output(routine))
            [asked] = until(partial(waiting, agent.session), what=f"the call of {agent.name}")
            decide(today, asked["id"], "reject", comment="Not this week")
            assert "Not this week" in agent.refusal(risky)
