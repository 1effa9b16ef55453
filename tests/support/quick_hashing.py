"""The product's settings, with fewer rounds in a password's hash. A million take a third of a second."""

from django.contrib.auth.hashers import PBKDF2PasswordHasher

from hitl_site.settings import *  # noqa: F403


class Hasher(PBKDF2PasswordHasher):
    iterations = 1000


PASSWORD_HASHERS = [f"{__name__}.Hasher"]
