"""The option that names the workspace, against which the server reads a call's paths."""

from __future__ import annotations

import argparse
import os

from .options import workspace_json


def add_workspace(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--workspace", type=_folder, metavar="FOLDER", help=f"where the agent works (default: {default})"
    )


def _folder(text: str) -> dict[str, str] | None:
    if not os.path.isdir(os.path.expanduser(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return workspace_json(text)
