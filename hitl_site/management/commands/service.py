import re
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from hitl_site.management.base import HitlCommand
from hitl_site.management.commands.serve import adopt_address, listen
from hitl_site.service import find_manager
from hitl_site.service.manager import Manager, Service


class Command(HitlCommand):
    help = "Keep `hitl serve` running as your own service, with systemd or launchd."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        install = actions.add_parser("install", help="write and start it, with the settings now in force")
        install.add_argument("--host", default="127.0.0.1")
        install.add_argument("--port", type=int, default=8000)
        actions.add_parser("uninstall", help="stop and remove it; the data stays")

    def handle(self, *args: Any, action: str, host: str = "", port: int = 0, **options: Any) -> None:
        try:
            manager = find_manager()
            lines = _install(manager, host, port) if action == "install" else _uninstall(manager)
        except OSError as error:
            raise CommandError(f"Cannot use {error.filename or 'its files'}: {error.strerror}.") from None
        self.stdout.write("\n".join(lines))


def _install(manager: Manager, host: str, port: int) -> list[str]:
    if not 0 < port < 2**16:
        raise CommandError("A service needs a fixed --port, from 1 to 65535.")
    service, before = Service.in_force(host, port), manager.installed()
    manager.check()
    # Or the service would fail again and again, unseen. The port that it has already is its own.
    listen(host, 0 if re.search(rf"--port\D+{port}\b", before) else port).close()
    manager.install(service)
    adopt_address(host, port)
    ours = [name for name in service.environment if name.startswith("HITL_")]
    lines = [
        f"Installed {manager.files[0]}",
        f"Needs You is starting at {settings.BASE_URL} with its data in {settings.DATA_DIR}",
        f"Its settings ({', '.join(ours)}) are in {manager.files[-1]}, which only you can read.",
    ]
    if dropped := sorted(set(re.findall(r"(?m)(?:^|<key>)(HITL_\w+)", before)) - set(ours)):
        lines.append(f"It no longer has {', '.join(dropped)}. To keep a setting, set it and install again.")
    if settings.REDIS_URL:
        lines.append("With HITL_REDIS_URL, `hitl worker` and `hitl beat` must run too. It starts neither.")
    return [*lines, *manager.advice(), "Until there is an admin, the log has the link that creates one."]


def _uninstall(manager: Manager) -> list[str]:
    if not manager.installed():
        return ["No service is installed."]
    manager.check()
    manager.uninstall()
    return [f"Stopped and removed {manager.files[0]}. The data stays."]
