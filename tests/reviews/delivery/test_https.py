import pytest

from reviews.models import Notice
from tests.reviews.delivery.fakes import Receiver
from tests.reviews.delivery.helpers import add, ask, settle
from tests.support.tls import Authority


def add_webhook(receiver):
    add("hook", "webhook", url=f"{receiver.url}/hook", secret=receiver.secret)


def test_a_webhook_arrives_signed_over_https(authority, as_agent, as_reviewer):
    with Receiver().speak_tls(authority.serving("127.0.0.1")) as receiver:
        add_webhook(receiver)
        settle(as_reviewer, ask(as_agent))
    assert receiver.types == ["opened", "closed"]


@pytest.mark.parametrize(
    ("is_ours", "name", "cause"),
    [(False, "127.0.0.1", "unable to get local issuer"), (True, "other.test", "mismatch")],
)
def test_nothing_is_sent_past_a_wrong_certificate(authority, as_agent, is_ours, name, cause):
    with Receiver().speak_tls((authority if is_ours else Authority()).serving(name)) as receiver:
        add_webhook(receiver)
        ask(as_agent)
    assert receiver.calls == []
    detail = Notice.objects.get(status="failed").detail
    assert "is not trusted" in detail and cause in detail and not detail.endswith("..")
