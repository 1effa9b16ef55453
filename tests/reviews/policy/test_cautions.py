import pytest
from django.core.management import call_command

from reviews.policy import cautions, coding_agents
from reviews.triage.schema import Policy

pytestmark = pytest.mark.django_db


def rule(then="review", *when, **scope):
    conditions = [{"arg": "x", "op": op, "value": value} for op, value in when]
    return {"then": then, "when": conditions, **scope}


@pytest.mark.parametrize(
    ("rules", "told"),
    [
        ([rule("auto"), rule("block", tool="rm")], 'Rule "rule 2" is never reached: "rule 1" comes first'),
        ([rule(tool="db_*"), rule(tool=["db_drop", "db_w*"], agent="a")], "never reached"),
        ([rule(tool="a"), rule(tool="b"), rule(tool=["a", "b"])], '"rule 1" and "rule 2" come first'),
        ([rule("review", (">", 100)), rule("block", (">=", 1000))], "never reached"),
        ([rule("auto", ("<=", 100)), rule("block", ("in", [1, 2]))], "never reached by an ordinary call"),
        ([rule("review", ("contains", "push")), rule("block", ("contains", "push -f"))], "never reached"),
        ([rule("auto", ("shell_only", ["git"])), rule("notify", ("shell_only", ["git log"]))], "never"),
        ([rule("auto", (">", 100), ("<", 50))], "cannot both hold"),
        ([rule("auto", ("==", "a"), ("==", "b"))], "cannot both hold"),
        ([rule("auto", risk=["low", "critical"])], "critical risk always gets at least review"),
        ([rule("question", capability="payment")], "capability payment always gets at least review"),
        ([rule("notify", capability="captcha")], "capability captcha"),
        ([rule(tool="transfer, wire")], "for one name"),
        ([rule(project="sh*"), rule(project="shop", owned=True)], "never reached"),
        ([rule(owned=False, not_owner=True)], "agents that have none"),
        ([rule(operation="git *"), rule("auto", operation="git push", range="origin/*")], "never reached"),
        (
            [rule("block", ("comes_from", ["text", "nowhere"])), rule("review", ("comes_from", "text"))],
            "never",
        ),
        ([rule(project="code/shop")], 'can never match the project "code/shop"'),
        ([rule(operation="git push --force")], "an operation has no options"),
        ([rule(range="origin/main")], "a range stands for many targets"),
    ],
)
def test_a_rule_that_cannot_do_what_it_says_is_warned_about(rules, told):
    [warning] = cautions.about_rules(Policy(rules=rules))
    assert told in warning


@pytest.mark.parametrize(
    "rules",
    [
        [rule("auto", enabled=False), rule()],
        [rule(tool="a"), rule(tool=["a", "b"])],
        [rule(tool="db_?"), rule(tool="db_*")],
        [rule(tool="*a*"), rule(tool="[ab]")],
        [rule(risk="high"), rule(capability="mail"), rule()],
        [rule("block", (">", 1000)), rule("review", (">", 100))],
        [rule("auto", ("<", 50)), rule("notify", ("<=", 50))],
        [rule("auto", (">=", 50), ("<=", 50))],
        [rule("block", risk="critical", capability="payment")],
        [rule(project="*"), rule(owned=True), rule(owned=False)],
        [rule(operation="git push", range="origin/*"), rule(operation="git push"), rule()],
        [rule("auto", operation="git push"), rule("block", operation="git push")],
        [
            {"then": then, "when": [{"arg": "path", "op": "inside", "value": "a"}]}
            for then in ("auto", "block")
        ],
    ],
)
def test_a_rule_that_can_is_not(rules):
    assert cautions.about_rules(Policy(rules=rules)) == []


def test_a_floor_that_all_of_a_tools_calls_ran_into_is_named(as_agent):
    policy = Policy(rules=[rule("notify", tool="refund")])
    as_agent.submit(tool="refund", capability="payment")
    assert "capability payment" in cautions.about_rules(policy)[0]
    as_agent.submit(tool="refund")
    assert cautions.about_rules(policy) == []


def test_an_import_warns_and_saves(tmp_path, capsys):
    (tmp_path / "p.toml").write_text('[[rules]]\nthen = "auto"\n[[rules]]\nthen = "block"')
    call_command("policy", "import", str(tmp_path / "p.toml"))
    assert 'Saved as version 1.\nWarning: Rule "rule 2" is never reached' in capsys.readouterr().err


def test_letting_owners_teach_again_counts_as_a_safeguard_lost():
    strict = Policy(inspection={"owners_teach": False})
    [warning] = cautions.safeguards_lost(strict, Policy())
    assert "owner" in warning
    assert cautions.safeguards_lost(Policy(), strict) == []


@pytest.mark.parametrize(
    ("scope", "warns"),
    [
        ({"tool": "Write"}, True),
        ({"project": "shop", "effect": "edit"}, True),
        ({"tool": "refund"}, False),
        ({"effect": "publish"}, False),
        ({"risk": "high"}, False),
    ],
)
def test_a_rule_below_the_routine_work_is_told_that_it_holds_none(scope, warns):
    routine, mine = coding_agents.ROUTINE.changed(agent=("*@*",)), rule("review", **scope)
    told = cautions.about_rules(Policy(rules=[routine, mine]))
    assert ["holds no routine call" in each for each in told] == [True] * warns
    assert cautions.about_rules(Policy(rules=[mine, routine])) == []
