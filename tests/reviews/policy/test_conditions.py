from fnmatch import fnmatchcase

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from reviews.policy.patterns import BadPattern, glob_matcher
from reviews.policy.schema import Policy
from reviews.policy.triage import Call, triage

MISSING = object()
UNJUDGED = None


def matches(then, arg, op, value, args):
    policy = Policy(rules=[{"name": "r", "when": [{"arg": arg, "op": op, "value": value}], "then": then}])
    return triage(policy, Call("agent", "tool", args, "high"), draw=1).basis == "rule:r"


def assert_judged(expected, *condition):
    for then in ("auto", "notify"):
        assert matches(then, *condition) is (expected is True)
    for then in ("question", "review", "block"):
        assert matches(then, *condition) is (expected is not False)


@pytest.mark.parametrize(
    ("found", "op", "value", "expected"),
    [
        (50.0, "==", 50, True),
        (2**53 + 1, "==", 2**53, False),
        ("50", "==", 50, UNJUDGED),
        (True, "==", 1, UNJUDGED),
        (1, "==", True, UNJUDGED),
        (None, "==", "a", UNJUDGED),
        (MISSING, "==", "a", False),
        ("b", "!=", "a", True),
        ("a", "!=", "a", False),
        (["b"], "!=", "a", UNJUDGED),
        (MISSING, "!=", "a", UNJUDGED),
        (50, "<", 50, False),
        (50, "<=", 50, True),
        (10**400, ">", 50.5, True),
        (49.9, ">=", 50, False),
        (True, "<=", 50, UNJUDGED),
        ("10", "<=", 50, UNJUDGED),
        (MISSING, ">", 50, UNJUDGED),
        ("a", "in", ["a", 1], True),
        ("A", "in", ["a", 1], False),
        (True, "in", ["a", 1], UNJUDGED),
        (["a"], "in", ["a"], UNJUDGED),
        (MISSING, "in", ["a"], False),
        ("drop table", "contains", "drop", True),
        (["dropped"], "contains", "drop", False),
        (["a", 1], "contains", 1, True),
        ([["drop"]], "contains", "drop", UNJUDGED),
        (15, "contains", "5", UNJUDGED),
        (MISSING, "contains", "a", False),
        ("/tmp/a\nb", "glob", "/tmp/*", True),
        ("a.txt\n", "glob", "*.txt", False),
        (5, "glob", "*", UNJUDGED),
        (MISSING, "glob", "*", False),
        ("x\0\nDROP é", "matches", r"(?i)drop\s+É", True),
        ("select", "matches", "drop", False),
        (["drop"], "matches", "drop", UNJUDGED),
        (MISSING, "matches", "", False),
    ],
    ids=lambda value: "missing" if value is MISSING else repr(value)[:20],
)
def test_what_cannot_be_judged_counts_against_the_agent(found, op, value, expected):
    assert_judged(expected, "x", op, value, {} if found is MISSING else {"x": found})


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"items": [{"sku": "a"}]}, True),
        ({"items": {"0": {"sku": "a"}}}, True),
        ({"items": []}, False),
        ({"items.0.sku": "a"}, False),
        ({"items": '[{"sku": "a"}]'}, UNJUDGED),
    ],
)
def test_a_dotted_path_reaches_into_objects_and_lists(args, expected):
    assert_judged(expected, "items.0.sku", "==", "a", args)


@pytest.mark.parametrize(("op", "value"), [("matches", "(a+)+$"), ("glob", "*a" * 30 + "*b")])
def test_patterns_that_would_backtrack_for_ever_finish_on_a_megabyte(op, value):
    assert not matches("block", "x", op, value, {"x": "a" * 1_000_000 + "!"})


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.text("ab*?[]!^.\\é-", max_size=6), st.text("ab[]!^.\\é\n-", max_size=3))
def test_globs_mean_what_they_mean_to_fnmatch(glob, text):
    try:
        matcher = glob_matcher(glob)
    except BadPattern:
        assume(False)  # a backwards range, which a policy refuses
    assert matcher(text) == fnmatchcase(text, glob)
