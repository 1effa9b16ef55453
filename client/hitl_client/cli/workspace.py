"""Working out the workspace, against which the server reads a call's paths."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from ..options import workspace_json


def add_workspace(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--workspace", type=_folder, metavar="FOLDER", help=f"where the agent works (default: {default})"
    )


def _folder(text: str) -> dict[str, str] | None:
    if not os.path.isdir(os.path.expanduser(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return workspace_json(text)


def guessed_workspace(root: object, cwd: object = None) -> dict[str, str] | None:
    """None unless `root` can be a project. Were it the home folder, deleting from that would be routine."""
    if not (isinstance(root, str) and os.path.isabs(root)) or _holds_too_much(Path(root)):
        return None
    workspace = workspace_json(root)
    if workspace and isinstance(cwd, str) and os.path.isabs(cwd):
        workspace["cwd"] = cwd
    return workspace


def enclosing_project() -> str:
    """The repository that holds the current folder, or else that folder."""
    here = Path.cwd()
    repositories = (each for each in (here, *here.parents) if os.path.exists(each / ".git"))
    return str(next((each for each in repositories if not _holds_too_much(each)), here))


def _holds_too_much(folder: Path) -> bool:
    folder, home = (Path(os.path.realpath(each)) for each in (folder, os.path.expanduser("~")))
    return folder == folder.parent or home.is_relative_to(folder)
