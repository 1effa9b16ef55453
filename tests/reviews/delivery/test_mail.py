import email
import email.policy
import socket
from contextlib import ExitStack

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from reviews.delivery import managing
from reviews.models import Notice
from tests.reviews.delivery.helpers import add, ask, deliver, raise_flag
from tests.support.server import free_port
from tests.support.tls import Authority

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


class Mailbox:
    def __init__(self):
        self.letters, self.recipients, self.script = [], [], []
        self.refusals, self.greetings = {}, []

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.greetings.append(session.host_name)
        if address in self.refusals:
            return self.refusals[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.script:
            return self.script.pop(0)
        self.letters.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        return "250 OK"


@pytest.fixture
def mailbox(db):
    with ExitStack() as running:

        def start(settings, **options):
            box, port = Mailbox(), free_port()
            controller = Controller(box, "127.0.0.1", port, server_hostname="mail.test", **options)
            controller.start()
            running.callback(controller.stop)
            people = {"sender": "needs-you@example.com", "to": "ann@example.com, bo@example.com"}
            add("mail", "email", host="localhost", port=port, **people, **settings)
            return box

        yield start


def test_mail_has_text_and_html_and_an_agent_cannot_forge_a_header(mailbox, as_agent):
    box = mailbox({"security": "none"})
    summary = "Größe\r\nBcc: eve@example.com =?utf-8?q?=0D=0AX-Evil:_1?="
    request = ask(as_agent, summary=summary, args={"note": "<a href='x'>pay</a>", "token": "hunter2"})

    [letter] = box.letters
    assert box.recipients == ["ann@example.com", "bo@example.com"]
    assert (letter["Bcc"], letter["X-Evil"]) == (None, None)
    assert letter["Subject"].startswith("Review needed: Größe")
    text, html = (letter.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert request["url"] in text
    assert (html.count("<a "), f'href="{request["url"]}"' in html) == (1, True)
    assert "hunter2" not in text + html


@pytest.mark.parametrize(("answer", "arrived"), [("451 Try later", 1), ("554 Spam", 0)])
def test_a_4xx_is_retried_and_a_5xx_is_final(mailbox, as_agent, later, answer, arrived):
    box = mailbox({"security": "none"})
    box.script = [answer]
    ask(as_agent)
    later(10)
    assert len(box.letters) == arrived


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("trusted", [True, False])
def test_it_signs_in_only_over_tls_that_it_trusts(mailbox, authority, as_agent, security, trusted):
    context = (authority if trusted else Authority()).serving("localhost")
    logins = []

    def authenticator(server, session, envelope, mechanism, login):
        logins.append(tuple(login))
        return AuthResult(success=True)

    options = {"tls_context": context} if security == "starttls" else {"ssl_context": context}
    settings = {"security": security, "username": "ann", "password": "sesame"}
    box = mailbox(settings, authenticator=authenticator, auth_require_tls=False, **options)
    ask(as_agent)
    assert (len(box.letters), logins) == ((1, [(b"ann", b"sesame")]) if trusted else (0, []))
    assert Notice.objects.filter(detail__contains="is not trusted").exists() != trusted


def test_a_server_without_starttls_gets_nothing_in_the_clear(mailbox, as_agent):
    box = mailbox({})
    ask(as_agent)
    assert box.letters == []
    assert "STARTTLS" in Notice.objects.get(status="failed").detail


@pytest.mark.parametrize(("name", "greeting"), [("a1b2c3", "[127.0.0.1]"), ("desk.example.com",) * 2])
def test_it_greets_with_a_full_name_or_its_address(mailbox, as_agent, monkeypatch, name, greeting):
    box = mailbox({"security": "none"})
    monkeypatch.setattr(socket, "gethostname", lambda: name)
    ask(as_agent)
    assert set(box.greetings) == {greeting}


@pytest.mark.parametrize("refusal", ["450 Greylisted", "550 No such user"])
def test_whoever_was_refused_gets_it_later_and_nobody_gets_it_twice(mailbox, as_agent, later, refusal):
    box = mailbox({"security": "none"})
    box.refusals["bo@example.com"] = refusal
    for _ in range(3):
        raise_flag(as_agent)
    later(4)
    assert box.recipients == ["ann@example.com"]

    box.refusals.clear()
    later(8)
    assert managing.retry(Notice.objects.all()) == refusal.startswith("5")
    deliver()
    assert box.recipients == ["ann@example.com", "bo@example.com"]
    later(1800)
    assert (len(box.letters), box.letters[-1]["Subject"]) == (3, "Still flagged: PR 7 is stuck")
