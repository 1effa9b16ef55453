"""Whether a person may still act without a browser: by token, or from a chat.

A browser's sign-in ends by itself. These doors have none, so they ask the site's accounts.
"""

from typing import Literal

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.module_loading import import_string

from reviews.errors import Refused

Door = Literal["token", "slack", "telegram", "push"]


def require_standing(user: User, door: Door) -> None:
    if reason := import_string(settings.STANDING_CHECK)(user, door):
        raise Refused("unauthorized", reason)
