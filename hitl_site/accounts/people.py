"""Every change to a person, each with its audit entry."""

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from hitl_site.accounts.models import Identity, Link
from hitl_site.accounts.sessions import sign_out
from reviews.delivery import devices, telegram_accounts
from reviews.errors import Refused
from reviews.models.people import Role, give_role, has_role, role_of
from reviews.policy import grants
from reviews.text.names import folded
from reviews.workflow import handling
from reviews.workflow.agents import revoke_all

ADDED = event_type("person.added", "Person added")
ROLE_CHANGED = event_type("person.role_changed", "Role changed")
DEACTIVATED = event_type("person.deactivated", "Person deactivated")
REACTIVATED = event_type("person.reactivated", "Person reactivated")
PASSWORD_SET = event_type("person.password_set", "Password set")

DEACTIVATED_TEXT = "Your account here is deactivated. An admin can reactivate it."


def find_person(name: str) -> User | None:
    """The person of that name, in any case."""
    return next((user for user in User.objects.all() if folded(user.username) == folded(name)), None)


def add_person(name: str, role: Role, *, by: Actor, password_hash: str = "") -> User:
    """Create a person.

    Passwords come here hashed, because hashing is too slow to do while other writers wait.
    """
    user = User(username=User.normalize_username(name.strip()), password=password_hash or make_password(None))
    give_role(user, role)
    try:
        user.clean_fields()
    except ValidationError:
        detail = "A user name is 1 to 150 letters, digits or @ . + - _ with no spaces."
        raise Refused("invalid", detail, errors={"username": detail}) from None
    with write_transaction():
        if taken := find_person(user.username):
            detail = f"There is already a person called {taken.username}. Choose another name."
            raise Refused("conflict", detail, errors={"username": detail})
        user.save()
        record(ADDED, by=by, person=user.username, role=role)
    return user


def set_password(user: User, password_hash: str, *, by: Actor) -> None:
    """Store it, and end the person's sign-ins and any link that could set another password."""
    with write_transaction():
        user.password = password_hash
        user.save(update_fields=["password"])
        Link.objects.filter(user=user).delete()
        record(PASSWORD_SET, by=by, person=user.username)


def change_role(user: User, role: Role, *, by: Actor, even_the_last_admin: bool = False) -> None:
    with write_transaction():
        user.refresh_from_db()
        was = role_of(user)
        if role == was:
            return
        if not even_the_last_admin:
            _keep_an_admin(losing=user)
        give_role(user, role)
        user.save(update_fields=["is_staff", "is_superuser"])
        record(ROLE_CHANGED, by=by, person=user.username, was=was, role=role)
        follow_lost_rights()


def deactivate(user: User, *, by: Actor) -> None:
    """Stop a person from signing in.

    Tokens, links and sign-ins end for good, so reactivating does not revive a lost laptop.
    """
    with write_transaction():
        user.refresh_from_db()
        if not user.is_active:
            return
        _keep_an_admin(losing=user)
        user.is_active = False
        user.save(update_fields=["is_active"])
        record(DEACTIVATED, by=by, person=user.username)
        follow_lost_rights()
        end_access(user, by=by)


def follow_lost_rights() -> None:
    """Inside the transaction that took someone's rights: end their grants, and free what they were on."""
    grants.end_lapsed()
    handling.release_abandoned()


def end_access(user: User, *, by: Actor) -> None:
    """End their own and their agents' tokens, and their link, Telegram account, sign-ins and pushes."""
    with write_transaction():
        revoke_all(user, by=by)
        for agent in user.agents.all():
            revoke_all(agent, by=by)
        for device in user.devices.all():
            devices.remove(device, by=by)
        Link.objects.filter(user=user).delete()
        telegram_accounts.unlink(user, by=by)
        sign_out([user])


def reactivate(user: User, *, by: Actor) -> None:
    with write_transaction():
        if User.objects.filter(pk=user.pk, is_active=False).update(is_active=True):
            record(REACTIVATED, by=by, person=user.username)


def may_have_password(user: User) -> bool:
    """Whether they may sign in with a password.

    Whoever is connected to the provider has none, or leaving the company would not end their access.
    """
    return settings.PASSWORDS and not Identity.objects.filter(user=user).exists()


def can_sign_in(user: User) -> bool:
    if identity := Identity.objects.filter(user=user).first():
        return identity.lapses_at is not None  # later, nobody knows whether they are still with the company
    return settings.PASSWORDS and user.has_usable_password()


def is_last_admin(user: User) -> bool:
    """Whether they are an admin, and no other can sign in."""
    return has_role(user, Role.ADMIN) and not any(map(can_sign_in, _other_admins(user)))


def _other_admins(user: User) -> list[User]:
    return list(User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk))


def _keep_an_admin(*, losing: User) -> None:
    if not is_last_admin(losing):
        return
    if not (others := _other_admins(losing)):
        raise Refused("conflict", f"{losing.username} is the last admin. Make someone else an admin first.")
    raise Refused(
        "conflict",
        f"{losing.username} is the last admin who can sign in. "
        f"Wait until {others[0].username} has signed in.",
    )
