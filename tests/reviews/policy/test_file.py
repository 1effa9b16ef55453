import tomllib

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError, call_command

from audit.models import Entry
from reviews.policy import store

pytestmark = pytest.mark.django_db

CLEAN = """timeout = 600
[thresholds]
medium = "review"
[[rules]]
name = "small refunds, café"
tool = "refund"
when = [{ arg = "amount", op = "<=", value = 50 }]
then = "notify"
"""
LEARNED = '[[learned]]\nid = "7"\nagent = "a"\ntool = "t"\nwas = "review"\nthen = "notify"\n'


@pytest.fixture
def hitl_import(tmp_path):
    def run(source):
        (tmp_path / "p.toml").write_bytes(source if isinstance(source, bytes) else source.encode())
        call_command("policy", "import", str(tmp_path / "p.toml"))

    return run


def test_an_imported_policy_treats_the_next_request(hitl_import, as_agent):
    hitl_import(CLEAN)
    small = as_agent.submit(args={"amount": 50})
    assert (small["status"], small["why"]) == ("auto_approved", 'rule "small refunds, café"')
    assert as_agent.submit(args={"amount": "5"}, risk="medium")["status"] == "pending"


def test_what_a_file_leaves_out_takes_the_default(hitl_import, capsys):
    hitl_import(CLEAN)
    hitl_import('[capabilities]\nsend = "notify"')
    call_command("policy", "export")
    exported = tomllib.loads(capsys.readouterr().out)
    assert (exported["timeout"], exported["thresholds"]["medium"], "rules" in exported) == (
        3600,
        "notify",
        False,
    )
    assert (exported["capabilities"]["send"], exported["capabilities"]["payment"]) == ("notify", "review")


@pytest.mark.parametrize(
    "source",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace('"review"', '" Review"').replace("medium", "Medium").replace("600", '"600"'),
    ],
    ids=["windows", "letter case"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one_and_makes_no_new_version(hitl_import, source):
    hitl_import(CLEAN)
    hitl_import(source)
    assert store.current().number == Entry.objects.filter(type="policy.changed").count() == 1


def rule(lines, then="review"):
    return f'[[rules]]\nthen = "auto"\n[[rules]]\nname = "mine"\nthen = "{then}"\n{lines}'


def condition(op, value):
    return rule(f'when = [{{ arg = "a", op = "{op}", value = {value} }}]')


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("timeout = 0", "timeout: must be positive"),
        ("timeout = true", "timeout: must be a number"),
        ("timout = 5", "timout: is not a known setting here; the nearest is timeout"),
        ("[learner]\ntimeout = 5", "move it above the first table"),
        ("\nhigh = review", "line 2"),
        ('[thresholds]\ncritical = "question"', "critical cannot be looser than review"),
        ('[thresholds]\nhigh = "reveiw"', 'thresholds.high: "reveiw" is not one of auto, notify'),
        ('[thresholds]\nhigh = "review"\nHigh = "auto"', '"high" appears 2 times'),
        ('[capabilities]\ncaptcha = "auto"', "captcha cannot be looser than review"),
        ("[learner]\ntighten_below = 0.95", "tighten_below must be less than relax_above"),
        ("[learner]\nmin_samples = 0", "learner.min_samples: must be greater than or equal to 1"),
        ("[learner]\nspot_check = nan", "learner.spot_check"),
        ('[rules]\nthen = "auto"', "rules: must be a list"),
        ("rules = [1]", "rule 1: must be a table"),
        (rule("tool = []"), 'rule 2 ("mine"), tool: is an empty list'),
        (rule("project = []", then="auto"), "project: is an empty list"),
        (rule("operation = []", then="auto"), "operation: is an empty list"),
        (rule("range = []", then="auto"), "range: is an empty list"),
        (rule('tools = "a"'), "the nearest is tool"),
        (rule("approvals = 3"), 'rule 2 ("mine"), approvals'),
        (rule('group = "finance"', then="notify"), 'only with then = "review"'),
        (condition("=", 1), 'rule 2 ("mine"), condition 1, op: "=" is not one of =='),
        (condition("<", '"50"'), "< needs a number"),
        (condition("<", "true"), "< needs a number"),
        (condition("==", "2024-01-01"), "== needs one text"),
        (condition("in", '"a"'), "in needs a list"),
        (condition("matches", '"(?=a)"'), "not a valid regular expression"),
        (condition("shell_only", '["ls"]'), "only in a rule that lets through"),
        (condition("shell_only", '["ls; rm"]'), "not the start of one plain command"),
        (CLEAN.encode("cp1252"), "Line 5 is not UTF-8"),
        (b"\xef\xbb\xbf\n\xe9", "Line 2 is not UTF-8"),
        (CLEAN.encode("utf-16"), "Line 1 is not UTF-8. Save the file as UTF-8."),
        ("timeout = 600".encode("utf-16-le"), "This is not UTF-8 text"),
    ],
)
def test_a_bad_file_is_refused_whole_with_the_place_and_the_cause(hitl_import, source, told):
    with pytest.raises(CommandError) as refusal:
        hitl_import(source)
    assert told in str(refusal.value)
    assert store.current().number == 0


def test_an_empty_file_gives_the_defaults_and_says_what_went(hitl_import, capsys):
    hitl_import(CLEAN)
    hitl_import("")
    told = capsys.readouterr().err
    assert '- Rule "small refunds, café"' in told
    assert "p.toml is empty" in told


def test_a_file_that_is_not_there_is_named():
    with pytest.raises(CommandError, match="Cannot read nowhere: No such file"):
        call_command("policy", "import", "nowhere")


def test_a_missing_group_is_created_and_warned_about_until_it_has_enough_reviewers(
    hitl_import, capsys, admin, reviewer, viewer
):
    source = rule('group = "finance"\napprovals = 2')
    hitl_import(source)
    assert Entry.objects.filter(type="group.created").count() == 1
    Group.objects.get(name="finance").user_set.add(reviewer, viewer)
    hitl_import(source)
    assert 'two reviewers in the group "finance", and there is only one' in capsys.readouterr().err
    Group.objects.get(name="finance").user_set.add(admin)
    hitl_import(source)
    assert "Warning" not in capsys.readouterr().err


def test_an_older_file_does_not_bring_back_what_was_suspended(hitl_import):
    hitl_import(LEARNED)
    store.suspend("7", because="it was rejected")
    hitl_import(LEARNED)
    assert store.current().policy.learned[0].suspended
