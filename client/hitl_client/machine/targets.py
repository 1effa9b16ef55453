"""Which database, cluster or cloud the machine's settings choose. Only names leave it."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping

from .project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOST = re.compile(r"[\w+]+://(?:.*@)?(\[[\w:]+\]|[\w.-]*)(?::\d+)?(?:[/?,][^@]*)?")
_NAME = re.compile(r"[\w.:/@\[\]-]{1,200}")
_SETTING = re.compile(r"""(?m)^\s*(?:export\s+)?(\w+)\s*=\s*["']?([^\s"']*)""")
_KUBE_CONTEXT = r"""^current-context:[ \t]*["']?([^\s"']+)"""
_DATABASE_SETTINGS = [
    *("DATABASE_URL", "DB_URL", "MONGODB_URI"),
    *("DB_HOST", "DATABASE_HOST", "POSTGRES_HOST", "PGHOST", "MYSQL_HOST"),
]
_TEST_DATABASE_SETTINGS = [*(f"TEST_{name}" for name in _DATABASE_SETTINGS), "DATABASE_URL_TEST"]


def target(project: Project, question: Mapping[str, Any]) -> dict[str, Any]:
    name = _name(project, question)
    return {"names": [name] if _NAME.fullmatch(name) else []}


def _name(project: Project, question: Mapping[str, Any]) -> str:
    folder, env = project.inside(question["folder"]), os.environ
    match question["kind"]:
        case "kubernetes":
            files = (env.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
            return next(filter(None, (_find(_KUBE_CONTEXT, each) for each in files)), "")
        case "aws":
            return env.get("AWS_PROFILE") or env.get("AWS_DEFAULT_PROFILE") or ""
        case "gcloud":
            home = env.get("CLOUDSDK_CONFIG") or "~/.config/gcloud"
            active = _find(r"^([\w-]+)", f"{home}/active_config") or "default"
            settings = f"{home}/configurations/config_{active}"
            return env.get("CLOUDSDK_CORE_PROJECT") or _find(r"^project\s*=\s*(\S+)", settings)
        case "terraform":
            chosen = os.path.join(folder, ".terraform", "environment")
            is_linked = os.path.realpath(chosen) != chosen
            return env.get("TF_WORKSPACE") or ("" if is_linked else _find(r"\A([\w.-]+)\s*\Z", chosen))
        case "postgres":
            return env.get("PGHOST", "")
        case "test_database":
            return _database_host(project, folder, "test")
    return _database_host(project, folder, question["stage"])


def _find(pattern: str, path: str) -> str:
    found = re.search(pattern, _text(os.path.expanduser(path)), re.MULTILINE)
    return found[1] if found else ""


def _text(path: str) -> str:
    with contextlib.suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(1_000_000)
    return ""


def _database_host(project: Project, folder: str, stage: str) -> str:
    sources = [os.environ, *_dotenv_files(project, folder, stage if stage.isalnum() else "")]
    # A setting that is meant for tests comes before any other, wherever it stands.
    groups = [_TEST_DATABASE_SETTINGS, _DATABASE_SETTINGS] if stage == "test" else [_DATABASE_SETTINGS]
    values = (source.get(name) for names in groups for source in sources for name in names)
    return _host_in(next(filter(None, values), ""))


def _host_in(value: str) -> str:
    """Empty for a database that is a file."""
    if value.startswith(("sqlite", "file:")):
        return ""
    if address := _HOST.fullmatch(value):
        return address[1]
    is_a_host = re.fullmatch(r"[\w.-]+", value) and not re.search(r"\.(?:db|sqlite3?)$", value)
    return value if is_a_host else ""


def _dotenv_files(project: Project, folder: str, stage: str) -> Iterator[dict[str, str]]:
    staged = [f".env.{stage}.local", f".env.{stage}", *[".env.testing"] * (stage == "test")] if stage else []
    for place in dict.fromkeys([folder, project.folder_of(folder)]):
        for name in [*staged, *[".env.local"] * (stage != "test"), ".env"]:
            if project.holds(path := os.path.realpath(os.path.join(place, name))):
                yield dict(_SETTING.findall(_text(path)))
