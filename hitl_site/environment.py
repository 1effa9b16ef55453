"""Reading the HITL_* settings. A wrong one stops the start with a line that says how to mend it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def whole_number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise ImproperlyConfigured(f"{name} is {value!r}. Set it to a whole number, or to 0 for off.")
    return int(value)


def switch(name: str) -> bool:
    value = text(name).lower() or "false"
    if value not in SWITCHES:
        raise ImproperlyConfigured(f"{name} is {value!r}. Set it to true or false.")
    return SWITCHES[value]


def _address(name: str, schemes: tuple[str, ...], example: str) -> str:
    """The value is never quoted back: it may hold a password."""
    value = text(name)
    try:
        parts = urlsplit(value)
        usable = parts.scheme in schemes and parts.port != 0
    except ValueError:
        usable = False
    if value and not usable:
        raise ImproperlyConfigured(f"{name} is not a usable address. Set it to one like {example}.")
    return value


def base_url() -> str:
    example = "https://needs-you.example.com"
    value = _address("HITL_BASE_URL", ("http", "https"), example).rstrip("/")
    parts = urlsplit(value)
    if value and (not parts.hostname or parts.path or parts.query or parts.fragment or parts.username):
        raise ImproperlyConfigured(f"HITL_BASE_URL takes a scheme and a host, with no path, like {example}.")
    return value


def redis_url() -> str:
    return _address("HITL_REDIS_URL", ("redis", "rediss"), "redis://localhost:6379/0")


def data_dir() -> Path:
    folder = Path(text("HITL_DATA_DIR") or platformdirs.user_data_dir("needs-you")).expanduser().absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK | os.X_OK):
            raise PermissionError(0, "Permission denied")
    except OSError as error:
        raise _unwritable(folder, error) from None
    return folder


def _unwritable(folder: Path, error: OSError) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"Cannot write to the data folder {folder} ({error.strerror}). Set HITL_DATA_DIR to another one."
    )


def secret_key(folder: Path) -> str:
    if given := text("HITL_SECRET_KEY"):
        return given
    if text("HITL_DATABASE_URL"):
        raise ImproperlyConfigured(
            "HITL_DATABASE_URL needs HITL_SECRET_KEY, the same for every process: try `openssl rand -hex 32`."
        )
    path = folder / "secret_key"
    try:
        if not path.exists():
            # Written whole and then linked, so that of two first starts both read the same key.
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
                draft.write(secrets.token_urlsafe(48))
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, path)
    except FileExistsError:
        pass
    except OSError as error:
        raise _unwritable(folder, error) from None
    if not os.access(path, os.R_OK) or not (key := path.read_text().strip()):
        raise ImproperlyConfigured(f"{path} is empty or unreadable. Restore it, or set HITL_SECRET_KEY.")
    return key


def database(folder: Path) -> dict[str, Any]:
    example = "postgres://user:password@localhost/hitl"
    url = _address("HITL_DATABASE_URL", ("postgres", "postgresql"), example)
    if not url:
        path = folder / "db.sqlite3"
        with suppress(OSError):  # it is there already, or SQLite will name what is wrong
            path.touch(0o600, exist_ok=False)  # it holds secrets, and the folder may be open to all
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": path,
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 15, "init_command": pragmas},
        }
    config: dict[str, Any] = environ.Env.db_url_config(url)
    config["CONN_HEALTH_CHECKS"] = True
    config["OPTIONS"] = {
        "connect_timeout": 3,
        "pool": {"min_size": 2, "max_size": 20, "timeout": 3, "reconnect_timeout": 2},
        # A frozen process must not keep the one writer's turn from all the others.
        "options": "-c lock_timeout=15s -c idle_in_transaction_session_timeout=60s",
        **config.get("OPTIONS", {}),
    }
    return config
