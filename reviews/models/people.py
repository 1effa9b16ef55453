"""Roles, kept in the flags of Django's user: staff may decide, and a superuser may administer."""

from django.contrib.auth.models import User
from django.db.models import TextChoices


class Role(TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"


def role_of(user: User) -> Role:
    return Role.ADMIN if user.is_superuser else Role.REVIEWER if user.is_staff else Role.VIEWER


def has_role(user: User, least: Role) -> bool:
    return user.is_active and Role.values.index(role_of(user)) >= Role.values.index(least)


def give_role(user: User, role: Role) -> None:
    user.is_staff = role != Role.VIEWER
    user.is_superuser = role == Role.ADMIN
