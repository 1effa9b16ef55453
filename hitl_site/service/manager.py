"""What systemd and launchd have in common."""

import os
import re
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from django.conf import settings
from django.core.management.base import CommandError

# Ours but for an agent's, and those by which the server finds programs, certificates and the network.
_CARRIED_OVER = re.compile(
    r"HITL_(?!TOKEN$|URL$)\w+|OTEL_\w+|PATH|PYTHONPATH|SSL_CERT_(?:FILE|DIR)|(?i:(?:https?|all|no)_proxy)"
)
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_SECONDS = 120  # systemd gives a service 90 to stop


@dataclass(frozen=True)
class Service:
    command: list[str]
    environment: dict[str, str]

    @classmethod
    def in_force(cls, host: str, port: int) -> Self:
        """This very `hitl`, with the settings that it has now."""
        command = [sys.executable, os.path.abspath(sys.argv[0]), "serve", "--host", host, "--port", str(port)]
        environment = {name: value for name, value in os.environ.items() if _CARRIED_OVER.fullmatch(name)}
        environment["HITL_DATA_DIR"] = str(settings.DATA_DIR)
        for name, value in {"The path of hitl": "".join(command), **environment}.items():
            if _UNWRITABLE.search(value):
                raise CommandError(f"{name} holds a control character, or is not UTF-8.")
        return cls(command, dict(sorted(environment.items())))


class Manager(ABC):
    program: str
    files: tuple[Path, ...]  # the service's definition first

    @abstractmethod
    def check(self) -> None:
        """Raises CommandError unless it manages this user's services."""

    @abstractmethod
    def install(self, service: Service) -> None:
        """Write the files and start the service, in place of one that runs."""

    @abstractmethod
    def uninstall(self) -> None: ...

    @abstractmethod
    def advice(self) -> list[str]:
        """How to see the log, and when the service runs."""

    def installed(self) -> str:
        """The text of its files; empty if there are none."""
        return "".join(file.read_text("utf-8", "replace") for file in self.files if file.exists())

    def attempt(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [self.program, *words]
        try:
            return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            raise CommandError(f"`{' '.join(command)}` gave no answer in {_SECONDS} seconds.") from None

    def run(self, *words: str, advice: str = "") -> None:
        if (done := self.attempt(*words)).returncode:
            cause = " ".join(done.stderr.split()).rstrip(".") or f"exit code {done.returncode}"
            raise CommandError(f"`{' '.join(done.args)}` failed: {cause}. {advice}".strip())


def write_privately(path: Path, content: bytes) -> None:
    """Whole or not at all, and never readable by others, whatever the mode of an earlier file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content)
    os.replace(draft.name, path)
