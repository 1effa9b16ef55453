"""Keeping `hitl serve` running as the user's own service."""

import os
import shutil

from django.core.management.base import CommandError

from hitl_site.service.launchd import Launchd
from hitl_site.service.manager import Manager
from hitl_site.service.systemd import Systemd


def find_manager() -> Manager:
    for folder in os.get_exec_path():
        for manager in (Systemd(), Launchd()):
            if shutil.which(manager.program, path=folder):
                return manager
    raise CommandError(
        "There is no service manager here: neither systemctl (systemd) nor launchctl (launchd) is on PATH. "
        "Run `hitl serve` under your own process manager."
    )
