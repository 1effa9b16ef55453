import pytest
from django.core.management import CommandError

from audit.models import Entry
from reviews.models import Destination
from tests.reviews.delivery.fakes import Receiver
from tests.reviews.delivery.helpers import add, ask, hitl_destination

pytestmark = pytest.mark.django_db
URL = "--set=url=https://example.com/hook"


def test_add_list_and_remove_are_audited_and_keep_credentials_to_themselves(connect):
    hook = connect(Receiver, after=600)
    listed = hitl_destination("list")
    assert listed == "webhook\twebhook\tafter=600\twindow=1800\ton\n"
    stored = str(Destination.objects.values().get())

    hitl_destination("remove", "webhook")
    assert hitl_destination("list") == ""
    entries = Entry.objects.order_by("seq").values_list("type", "data")
    assert [type_ for type_, _ in entries] == ["destination.added", "destination.removed"]
    assert not any(secret in stored + str(list(entries)) for secret in (hook.secret, "private-path"))


def test_without_a_secret_one_is_made_and_printed(as_agent):
    with Receiver() as hook:
        hook.secret = hitl_destination("add", "mine", "--type=webhook", f"--set=url={hook.url}").strip()
        ask(as_agent)
    assert hook.types == ["opened"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--type=command", "only through HITL_NOTIFY_COMMAND"),
        ("--type=webhook", "url: This field is required"),
        ("--type=webhook --set=url=file:///tmp/x", "beginning with https://"),
        ("--type=webhook --set=url=http://host:port/", "beginning with https://"),
        (f"--type=webhook {URL} --set=secret=password", "secret: Use whsec_"),
        (f"--type=webhook {URL} --set=windw=5", "no setting named windw"),
        (f"--type=webhook {URL} --set=window=-1", "window: Ensure"),
        (f"--type=webhook {URL} --set=after", "SETTING=VALUE"),
        (f"--type=webhook {URL} --set=group=nobody", "group: Select a valid choice"),
        (f"--type=webhook {URL} --set=enabled=maybe", "true or false"),
        ("--type=ntfy --set=topic=t --set=url=https://ann:sesame@example.com", "is not kept secret"),
        ("--type=slack", "either an incoming webhook or a bot token"),
        ("--type=slack --set=token=xoxb-1", "needs a channel"),
        ("--type=github --set=token=t --set=repositories=shop", "as owner/name"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(words, cause):
    with pytest.raises(CommandError, match=cause):
        hitl_destination("add", "new", *words.split())
    assert not Destination.objects.exists()


def test_a_name_is_used_once():
    add("team", "discord", url="https://example.com/one")
    with pytest.raises(CommandError, match="named team already"):
        add("team", "discord", url="https://example.com/two")
