import time

import pytest

from reviews.delivery import managing
from reviews.models import Alert, Notice
from tests.reviews.delivery.fakes import GitHub
from tests.reviews.delivery.helpers import HOSTILE, ask, clear_flag, deliver, raise_flag


@pytest.fixture
def github(connect):
    return connect(GitHub)


def test_100_raises_make_one_notice_and_one_comment(github, slack, as_agent, later):
    for _ in range(100):
        flag = raise_flag(as_agent, url=github.issue, body=HOSTILE)
    assert (len(slack.messages), github.labels) == (1, {"needs-human"})

    raise_flag(as_agent, url=github.issue, severity="critical")
    later(4000)
    [comment] = github.comments
    assert flag["url"] in comment["body"]
    assert "@everyone" not in comment["body"]
    assert comment["body"].count("```") == 2


def test_the_label_goes_with_the_last_flag_and_a_new_episode_comments_again(github, as_agent):
    raise_flag(as_agent, url=github.issue)
    raise_flag(as_agent, url=f"{github.url}/Acme/Shop/issues/7#top", kind="conflict")
    clear_flag(as_agent)
    assert github.labels == {"needs-human"}
    clear_flag(as_agent, kind="conflict")
    assert github.labels == set()

    raise_flag(as_agent, url=github.issue)
    assert (github.labels, len(github.comments)) == ({"needs-human"}, 3)


def test_a_comment_that_got_no_answer_is_not_repeated_even_if_the_read_fails(github, as_agent, later):
    github.comments += [{"body": "chatter"}] * 150
    github.script = [None, None, github.take_and_hang_up, None, None, (500, "")]
    raise_flag(as_agent, url=github.issue)
    later(4)
    later(8)
    assert len(github.comments) == 151
    assert Notice.objects.get().status == "sent"


def test_a_comment_that_was_refused_is_made_on_the_next_try(github, as_agent, later):
    limit = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 100}
    github.script = [None, None, (403, {"message": "API rate limit exceeded"}, limit)]
    raise_flag(as_agent, url=github.issue)
    later(98)
    assert github.comments == []
    later(2)
    assert len(github.comments) == 1


def test_only_flags_on_listed_repositories_reach_it(github, as_agent):
    ask(as_agent, links=[{"label": "PR", "url": github.issue}])
    elsewhere = ["/acme/other/issues/7", "/acme/shop", "/acme/shop/../other/issues/7"]
    for url in [None, "https://example.com/acme/shop/issues/7", *(github.url + path for path in elsewhere)]:
        raise_flag(as_agent, url=url, target=str(url))
    assert not Notice.objects.exists()


@pytest.mark.parametrize("can_see", [True, False])
def test_a_404_on_removal_is_a_failure_only_if_the_issue_cannot_be_seen(github, as_agent, can_see):
    raise_flag(as_agent, url=github.issue)
    github.labels.clear()
    github.script = [] if can_see else [(404, "")] * 2
    clear_flag(as_agent)
    assert Alert.objects.exists() != can_see


def test_a_test_only_reads(github):
    managing.send_test(github.destination)
    deliver()
    assert (Notice.objects.get().status, [call.method for call in github.calls]) == ("sent", ["GET"])


def test_a_renamed_repository_is_followed_but_not_to_another_server(github, as_agent):
    github.moved_to = github.url
    raise_flag(as_agent, url=github.issue)
    assert (github.labels, len(github.comments)) == ({"needs-human"}, 1)
    clear_flag(as_agent)
    assert (github.labels, Alert.objects.count()) == (set(), 0)

    with GitHub() as elsewhere:
        github.moved_to = elsewhere.url
        raise_flag(as_agent, url=github.issue)
    assert (elsewhere.calls, Alert.objects.count()) == ([], 1)


def test_a_label_that_cannot_be_created_stops_nothing(github, as_agent):
    github.defined.add("needs-human")
    github.script = [(403, {"message": "Resource not accessible"})]
    raise_flag(as_agent, url=github.issue)
    assert (github.labels, len(github.comments), Alert.objects.count()) == ({"needs-human"}, 1, 0)


def test_a_label_that_cannot_be_added_is_reported_and_the_comment_is_made_once(github, as_agent):
    github.script = [(403, {"message": "Resource not accessible"})] * 2
    for _ in range(2):
        raise_flag(as_agent, url=github.issue)
    assert (github.labels, len(github.comments)) == (set(), 1)
    assert "the label could not be added" in Alert.objects.get().text
    managing.retry(Notice.objects.all())
    deliver()
    assert (github.labels, len(github.comments)) == ({"needs-human"}, 1)
