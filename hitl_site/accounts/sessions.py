"""Ending browsers' sign-ins. The strip's socket follows within seconds."""

from collections.abc import Callable, Iterable
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

METHOD_KEY = "hitl.method"


def sign_out(users: Iterable[User], *, but: str | None = None) -> None:
    """End their sign-ins: all of them, or all but the session with the key `but`."""
    ids = {str(user.pk) for user in users}
    _end(lambda key, data: data[SESSION_KEY] in ids and key != but)


def end_password_sign_ins_if_switched_off() -> None:
    if not settings.PASSWORDS:
        _end(lambda _, data: data.get(METHOD_KEY) not in ("provider", "rescue link"))


def _end(chosen: Callable[[str, dict[str, Any]], bool]) -> None:
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if SESSION_KEY in (data := session.get_decoded()) and chosen(session.session_key, data):
            session.delete()
