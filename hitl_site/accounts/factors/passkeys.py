"""Passkeys: a challenge for the browser, and the check of its answer."""

import ipaddress
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from allauth.mfa.models import Authenticator
from allauth.mfa.webauthn.internal import auth as webauthn
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.http.request import split_domain_port

from audit.db.writing import write_transaction
from reviews.errors import Refused

NOT_ACCEPTED = "That passkey was not accepted. Try again, or use another way."
_ASKED_KEY = "hitl.passkey_asked"
_CHALLENGE_SECONDS = 300


def work_at(request: HttpRequest) -> bool:
    """Whether passkeys can be used at this address.

    Browsers offer passkeys only to a named host, over https or at localhost.
    """
    host = split_domain_port(request.get_host())[0]
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return request.is_secure() or host == "localhost"
    return False


def challenge_to_add(request: HttpRequest, user: User) -> dict[str, Any]:
    _note_question(request)
    return dict(webauthn.begin_registration(user, passwordless=True))


def challenge(request: HttpRequest, user: User | None) -> dict[str, Any]:
    """A challenge to sign in or confirm with. With no `user`, any passkey of this site may answer."""
    _note_question(request)
    return dict(webauthn.begin_authentication(user))


def add(request: HttpRequest, user: User, name: str) -> Authenticator:
    with _answer(request) as answer:
        webauthn.complete_registration(answer)
    return webauthn.WebAuthn.add(user, name, answer).instance


def check(request: HttpRequest, user: User | None) -> User:
    """Returns whose passkey answered the challenge."""
    with _answer(request) as answer:
        owner: User = user or webauthn.extract_user_from_response(answer)
        factor = webauthn.complete_authentication(owner, answer)
    with write_transaction():
        factor.record_usage()
    return owner


def _note_question(request: HttpRequest) -> None:
    request.session[_ASKED_KEY] = [request.path, time.time()]


@contextmanager
def _answer(request: HttpRequest) -> Iterator[dict[str, Any]]:
    """The browser's answer to the challenge.

    A challenge is answered once, soon, and at the address that set it, so it proves nothing elsewhere.
    """
    path, at = request.session.pop(_ASKED_KEY, ("", 0))
    if path != request.path or time.time() - at > _CHALLENGE_SECONDS:
        raise Refused("invalid", NOT_ACCEPTED)
    try:
        yield json.loads(request.POST.get("credential", ""))
    except (ValidationError, ValueError, TypeError, LookupError, AttributeError):  # as its parser fails
        raise Refused("invalid", NOT_ACCEPTED) from None
