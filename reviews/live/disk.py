"""The room that is left for SQLite's file. PostgreSQL's disk cannot be seen from here."""

import shutil

from django.conf import settings
from django.db import connection
from django.template.defaultfilters import filesizeformat

from reviews.models import Alert

_PLENTY = 2**30  # or a tenth of the disk, if that is less


def free_bytes() -> int | None:
    return shutil.disk_usage(settings.DATA_DIR).free if connection.vendor == "sqlite" else None


def warnings() -> list[Alert]:
    """An alert if room is short. Never stored: there may be no room for that."""
    if connection.vendor != "sqlite":
        return []
    disk = shutil.disk_usage(settings.DATA_DIR)
    if disk.free >= min(_PLENTY, disk.total / 10):
        return []
    text = (
        f"The disk that holds {settings.DATA_DIR} has {filesizeformat(disk.free)} left. "
        "Free some space: once it is full, nothing can be asked or decided."
    )
    return [Alert(text=text, path="/readyz")]
