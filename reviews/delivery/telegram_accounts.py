"""Linking a person to their account on Telegram, with a one-time code."""

import re
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from reviews.errors import Refused
from reviews.models import TelegramAccount, TelegramCode, Token
from reviews.text.marks import one_line

LINKED = event_type("telegram_account.linked", "Telegram account linked")
UNLINKED = event_type("telegram_account.unlinked", "Telegram account unlinked")

CODE_LIFETIME = timedelta(minutes=10)
_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that looks like another


def new_code(user: User) -> str:
    """Such as 7KQ2-M9XD-4TPA: 59 bits, and short enough to type on a phone."""
    code = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
    now = timezone.now()
    with write_transaction():
        TelegramCode.objects.filter(expires_at__lte=now).delete()
        TelegramCode.objects.create(user=user, digest=_digest(code), expires_at=now + CODE_LIFETIME)
    return code


def _digest(typed: str) -> str:
    return Token.digest_of(re.sub(r"[\W_]", "", typed).upper())


def _owner(code: str) -> User | None:
    """Whose code it is, if it is still good."""
    good = TelegramCode.objects.filter(digest=_digest(code), expires_at__gt=timezone.now())
    return User.objects.filter(telegram_codes__in=good, is_active=True).first()


def cancel_code(code: str) -> bool:
    """Cancel a code that others have seen, and say whether it was a good one."""
    if user := _owner(code):
        with write_transaction():
            user.telegram_codes.all().delete()
    return user is not None


def link(code: str, telegram_id: int, name: str) -> User:
    """Spend the code, and return the person whom that account now stands for."""
    if _owner(code):  # anyone can write to a bot, and must not get a turn at writing for that
        with write_transaction():
            if user := _owner(code):
                _link(user, telegram_id, one_line(name, 80))
                return user
    raise Refused(
        "not_found",
        "That is no code that I know, or it has been used or has expired. "
        "To get one, open your account in Needs You and choose Link Telegram.",
    )


def _link(user: User, telegram_id: int, name: str) -> None:
    if other := TelegramAccount.objects.filter(telegram_id=telegram_id).exclude(user=user).first():
        # Or a colleague's link, opened by mistake, would put one's decisions under their name.
        raise Refused(
            "conflict", f"This Telegram account is linked to {other.user.username}. Unlink it first."
        )
    unlink(user, by=Actor.person(user))
    TelegramAccount.objects.create(user=user, telegram_id=telegram_id, name=name)
    record(LINKED, by=Actor.person(user), person=user.username, telegram_id=telegram_id)


def unlink(user: User, *, by: Actor) -> None:
    """End the person's link, if they have one, and their unused codes."""
    with write_transaction():
        user.telegram_codes.all().delete()
        if account := TelegramAccount.objects.filter(user=user).first():
            record(UNLINKED, by=by, person=user.username, telegram_id=account.telegram_id)
            account.delete()


def person_of(telegram_id: int) -> User | None:
    return User.objects.filter(telegram_account__telegram_id=telegram_id, is_active=True).first()
