"""One-time links. Only a hash is kept, and opening one spends nothing: chat apps open links too."""

import secrets
from datetime import timedelta

from axes.utils import reset as lift_lockout
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.utils import timezone

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from hitl_site.accounts import people
from hitl_site.accounts.models import Link
from reviews.errors import Refused
from reviews.models import Token
from reviews.models.people import Role

LIFETIME = timedelta(days=3)

ISSUED = event_type("person.link_issued", "Set-password link issued")


def first_admin_link() -> str | None:
    """Earlier ones keep working until one is used, since each of several servers prints its own."""
    with write_transaction():
        return None if User.objects.exists() else _issue(None)


def password_link(user: User, *, by: Actor, secret: str = "") -> str:
    """An invitation or a reset. It replaces the person's last link; their password holds until it is used."""
    if not user.is_active:
        raise Refused("conflict", f"{user.username} is deactivated. Reactivate them first.")
    with write_transaction():
        Link.objects.filter(user=user).delete()
        record(ISSUED, by=by, person=user.username)
        return _issue(user, secret)


def find(secret: str) -> Link:
    link = Link.objects.filter(digest=Token.digest_of(secret), expires_at__gt=timezone.now()).first()
    if link is None or (link.user is None and User.objects.exists()):
        raise Refused("not_found", "This link has been used, has been replaced or has expired.")
    return link


def use(secret: str, *, password: str, username: str = "") -> User:
    """Spend the link. Only the first admin chooses a `username`."""
    password_hash = make_password(password)
    with write_transaction():
        user = find(secret).user
        if user:
            people.set_password(user, password_hash, by=Actor.person(user))
        else:
            user = people.add_person(
                username, Role.ADMIN, by=Actor("person", username), password_hash=password_hash
            )
            Link.objects.filter(user=None).delete()
        lift_lockout(username=user.username)
    return user


def address(secret: str) -> str:
    return f"{settings.BASE_URL}/welcome/{secret}"


def _issue(user: User | None, secret: str = "") -> str:
    secret = secret or secrets.token_hex(24)
    Link.objects.create(digest=Token.digest_of(secret), user=user, expires_at=timezone.now() + LIFETIME)
    return address(secret)
