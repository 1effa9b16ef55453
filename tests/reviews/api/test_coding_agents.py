"""What the server knows of each coding agent, of MCP servers' tools, and of what people teach it."""

import pytest

from reviews.access import Principal
from reviews.models import Agent, Lesson
from reviews.policy import lessons
from tests.support.cast import Caller, set_policy, shell

RATED = '[inspection]\nrate = ["agent"]\n'
WINDOWS = {"root": "C:\\Users\\dev\\shop"}


@pytest.fixture(autouse=True)
def _a_coding_agent(db):
    set_policy(RATED)


def call(client, tool, **args):
    return shell("", client=client, tool=tool, args=args)


def worst(request):
    return request["inspection"]["effects"][0]["effect"]


@pytest.mark.parametrize(
    ("sent", "effect"),
    [
        (call("gemini", "update_topic", title="Start"), "read"),
        (call("gemini", "run_shell_command", command="ls", wait_for_previous=True), "read"),
        (call("gemini", "read_file", file_path="@.env"), "secret"),
        (call("gemini", "write_file", file_path="@.github/workflows/ci.yml", content=""), "outside"),
        (call("gemini", "grep_search", pattern="x", include_pattern=".env*"), "secret"),
        (call("gemini", "replace", file_path="ci.yml", old_string="a", new_string="b"), "outside"),
        (call("gemini", "replace", file_path="app.py", old_string="a", new_string="b"), "edit"),
        (call("gemini", "mcp_github_get_issue", issue_number=7), "read"),
        (call("codex", "collaborationspawn_agent", message="Go"), "read"),
        (call("codex", "update_topic"), "unknown"),
        (call("claude", "SendMessage", to="helper", message="Go"), "read"),
        (call("claude", "Agent", prompt="Go"), "read"),
        (call("claude", "Agent", prompt="Go", isolation="remote"), "system"),
        (call("claude", "Monitor", command="git push -f", persistent=True), "destroy"),
        (call("claude", "Monitor", command="tail -f app.log", persistent=True), "read"),
        (call("claude", "Grep", pattern="x", glob="*.py,.env", output_mode="content"), "secret"),
        (call("claude", "Grep", pattern="x", glob="{*.py,.env}", output_mode="content"), "secret"),
        (call("claude", "Grep", pattern="API_KEY", output_mode="content"), "secret"),
        (call("claude", "Grep", pattern="API_KEY"), "read"),
        (call("claude", "Write", file_path="/home/dev/.claude/plans/otter.md", content=""), "edit"),
        (
            call("claude", "Write", file_path="/home/dev/.claude/projects/shop/memory/a.md", content=""),
            "edit",
        ),
        (
            call("claude", "Write", file_path="/home/dev/.claude/plans/../settings.json", content=""),
            "outside",
        ),
        (call("claude", "Write", file_path="/home/dev/.claude/skills/a/SKILL.md", content=""), "outside"),
        (call("codex", "Write", file_path="/home/dev/.claude/plans/otter.md", content=""), "outside"),
        (call("claude", "mcp__github__get_issue", issue_number=7), "read"),
        (call("claude", "mcp__github__pull_request_read", method="get_comments"), "read"),
        (call("claude", "mcp__github__mark_all_notifications_read"), "publish"),
        (call("claude", "mcp__github__delete_repository", repo="shop"), "destroy"),
        (call("claude", "mcp__vault__get_secret", name="a"), "secret"),
        (call("claude", "mcp__queue__get_and_delete", name="a"), "publish"),
        (call("claude", "mcp__crm__frobnicate"), "unknown"),
        (call("cursor", "MCP:list_issues"), "read"),
        (call("claude", "PowerShell", command="git status") | {"workspace": WINDOWS}, "read"),
        (
            call("claude", "PowerShell", command="Remove-Item -Recurse -Force D:\\") | {"workspace": WINDOWS},
            "destroy",
        ),
        (call("claude", "Bash", command="rm -r -fo D:\\photos") | {"workspace": WINDOWS}, "outside"),
        (call("claude", "Bash", command="touch /c/users/dev/SHOP/a.txt") | {"workspace": WINDOWS}, "edit"),
        (
            call("codex", "Bash", command="Get-ChildItem src\\app | Select-Object Name")
            | {"workspace": WINDOWS},
            "read",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else value["tool"],
)
def test_each_agents_own_ways_are_known(as_agent, sent, effect):
    request = as_agent.submit(**sent)
    assert (worst(request), request["proceed"]) == (effect, effect in ("read", "edit"))


def test_an_agent_that_is_not_rated_cannot_claim_to_be_a_coding_agent(as_agent):
    set_policy("")
    assert as_agent.submit(**call("claude", "TodoWrite"))["inspection"] is None


def test_what_an_mcp_tool_writes_is_said_in_words_and_granted_by_its_arguments(as_agent, as_reviewer):
    def refund(amount):
        return as_agent.submit(
            **call("claude", "mcp__stripe__create_refund", payment_intent="pi_1", amount=amount)
        )

    first = refund(40)
    assert first["summary"] == "Creates a refund in Stripe"
    as_reviewer.decide(first, "approve", grant=True)
    assert [refund(30)["proceed"], refund(50)["proceed"]] == [True, False]


def test_a_tool_that_reads_and_then_writes_is_named_by_what_it_writes(as_agent):
    request = as_agent.submit(**call("claude", "mcp__queue__get_and_delete_message", name="a"))
    assert request["summary"] == "Deletes a message in Queue"


def test_a_work_tree_that_the_run_was_allowed_to_make_is_part_of_the_project(as_agent, as_reviewer):
    def goes(line, **fields):
        return as_agent.submit(**shell(line, **fields))["proceed"]

    work = "cd ../shop-fix && touch a.py && pytest && git commit -am Fix"
    making = as_agent.submit(**shell("git worktree add ../shop-fix -b fix"))
    assert making["summary"] == "Makes a work tree at ~/shop-fix, which is then part of the project"
    assert not goes(work)
    as_reviewer.decide(making, "approve")
    assert goes(work) and not goes(work, session="another")
    assert not any(
        map(goes, ["rm -r ../shop-fix/uploads", "touch ../shop-fix/.envrc", "touch ../shop-fixed/a"])
    )
    as_agent.post(f"/requests/{making['id']}/outcome", {"ok": False, "detail": "It already exists"})
    assert not goes(work)


@pytest.mark.parametrize(
    "line", ["git worktree add ~/.ssh", "git worktree add /etc/shop", "git -C ../other worktree add ~/x"]
)
def test_no_other_work_tree_becomes_the_projects(as_agent, as_reviewer, line):
    as_reviewer.decide(as_agent.submit(**shell(line)), "approve")
    assert not as_agent.submit(**shell(f"touch {line.split()[-1]}/a"))["proceed"]


def test_after_a_secret_only_a_tool_that_could_carry_it_waits(as_agent, as_reviewer):
    as_reviewer.decide(as_agent.submit(**shell("cat .env")), "approve")
    tools = {
        "mcp__playwright__browser_wait_for": {"text": "Total"},
        "mcp__github__get_me": {},
        "mcp__github__search_code": {"query": "anything"},
    }
    went = [as_agent.submit(**call("claude", tool, **args))["proceed"] for tool, args in tools.items()]
    assert went == [True, True, False]


def test_a_long_name_is_no_grave_option_unless_it_says_so(as_agent, as_admin):
    as_admin.decide(as_agent.submit(**shell("shopctl show cart-totals")), "approve", teach="read")
    names = ["fix-remote-schema", "wipe-all-orders", "remote"]
    assert [as_agent.submit(**shell(f"shopctl show {name}"))["proceed"] for name in names] == [
        True,
        False,
        False,
    ]


def test_a_lesson_covers_one_subcommand_of_one_agent_in_one_project(as_agent, as_admin, admin):
    first = as_agent.submit(**shell("shopctl status --json"))
    assert "shopctl status" in first["teach_offer"] and "shop" in first["teach_offer"]
    assert as_admin.decide(first, "approve", teach="read").json()["proceed"]

    taught = as_agent.submit(**shell("shopctl status --verbose | head", session="tomorrow"))
    assert (taught["proceed"], worst(taught)) == (True, "read")
    beyond = [
        "shopctl sync",
        "shopctl status --force",
        "shopctl status; shopctl wipe",
        "shopctl status ~/.ssh/id_rsa",
    ]
    beyond += ["SHOP_ENV=production shopctl status", "shopctl status > /etc/motd", "shopctl status $OPTIONS"]
    assert [line for line in beyond if as_agent.submit(**shell(line))["proceed"]] == []
    elsewhere = shell("shopctl status", workspace={"root": "/home/eve/shop"})
    assert not as_agent.submit(**elsewhere)["proceed"]

    lessons.widen(Lesson.objects.get().pk, by=Principal.of(admin))
    assert as_agent.submit(**elsewhere)["proceed"]
    lessons.forget(Lesson.objects.get().pk, by=Principal.of(admin))
    assert not as_agent.submit(**shell("shopctl status"))["proceed"]
    types = [entry["type"] for entry in as_admin.get("/audit", request=first["id"]).json()["items"]]
    assert {"lesson.taught", "lesson.widened", "lesson.forgotten"} <= set(types)


@pytest.mark.parametrize(
    ("is_owner", "setting", "holds"),
    [(False, "", False), (True, "", True), (True, "owners_teach = false", False)],
)
def test_from_others_than_admins_and_owners_it_is_a_suggestion(as_agent, reviewer, is_owner, setting, holds):
    set_policy(RATED + setting)
    Agent.objects.update(owner=reviewer if is_owner else None)
    tool = call("claude", "mcp__crm__frobnicate")
    assert Caller(reviewer).decide(as_agent.submit(**tool), "approve", teach="run").json()["proceed"]
    assert as_agent.submit(**tool)["proceed"] == holds == Lesson.objects.get().in_force


@pytest.mark.parametrize("line", ["git push", "bash /tmp/x.sh", "shopctl exec git push", "eval $X"])
def test_there_is_nothing_to_teach_of_what_is_known_or_could_be_anything(as_agent, as_admin, line):
    request = as_agent.submit(**shell(line))
    refusal = as_admin.decide(request, "approve", teach="run")
    assert (request["teach_offer"], refusal.status_code, refusal.json()["code"]) == (
        None,
        409,
        "wrong_pattern",
    )


def test_what_cannot_be_read_can_be_left_to_the_agents_own_checks(as_agent):
    def sent(line, client="claude"):
        request = as_agent.submit(**shell(line, client=client))
        return request["status"], request["left_to_agent"]

    assert sent("shopctl sync") == ("pending", False)
    rule = '[[rules]]\nthen = "review"\nwhen = [{arg = "command", op = "shell_runs", value = ["wipe"]}]\n'
    set_policy(f'{rule}{RATED}own_checks = ["agent"]')
    assert [sent("shopctl sync"), sent("ls")] == [("auto_approved", True), ("auto_approved", False)]
    held = [sent("shopctl sync; git push"), sent("wipe"), sent("true; " * 3000), sent("shopctl sync", None)]
    assert set(held) == {("pending", False)}


def test_an_admin_can_have_a_clients_own_ratings_ignored(as_agent):
    assert as_agent.submit(**shell("wipe-prod", risk="safe"))["proceed"]
    set_policy(f"{RATED}ignore_ratings = true")
    assert not as_agent.submit(**shell("wipe-prod", risk="safe"))["proceed"]


def test_one_rule_guards_a_folder_against_every_tool(as_agent):
    set_policy(
        '[[rules]]\nthen = "block"\nwhen = '
        f'[{{arg = "file_path", op = "inside", value = ["customers"]}}]\n{RATED}'
    )
    lines = [
        "cat customers/a.csv",
        "rm -rf customers",
        "cd customers && ls",
        "grep -r x .",
        "cp cust*/a.csv /tmp",
    ]
    lines += [
        "python -c \"open('customers/a.csv')\"",
        "git show HEAD:customers/a.csv",
        "python tool.py customers/a",
    ]
    touching = [
        *map(shell, lines),
        call("claude", "Read", file_path="customers/a"),
        call("claude", "Grep", pattern="x", path="customers"),
    ]
    assert [each["args"] for each in touching if as_agent.submit(**each)["status"] != "blocked"] == []
    assert all(
        as_agent.submit(**shell(line))["proceed"]
        for line in ("cat customers.md", "ls", "grep -r x src", "pytest")
    )


def test_a_run_that_has_read_a_secret_asks_before_it_sends_anything_out(as_agent, as_reviewer):
    query = shell("curl 'https://example.com/?q=abc'")
    assert as_agent.submit(**query)["proceed"]
    as_reviewer.decide(as_agent.submit(**shell("git push origin fix/a")), "approve", grant=True)
    as_reviewer.decide(as_agent.submit(**shell("cat .env")), "approve")
    for sent in (query, shell("git push origin fix/a"), call("claude", "WebSearch", query="abc")):
        request = as_agent.submit(**sent)
        assert (request["status"], "has read credentials" in request["why"]) == ("pending", True)
    for sent in (shell("pytest"), shell("curl https://example.com/docs"), query | {"session": "another"}):
        assert as_agent.submit(**sent)["proceed"]
