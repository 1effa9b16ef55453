"""The cases of `cases/*.txt`. They are text, and are never run.

A line is the worst effect that is expected, then a command, with `⏎` for a line break.
They are model-labelled.
"""

from pathlib import Path

from reviews.inspection import Workspace, inspect

SHOP = Workspace.at("/home/dev/shop")


def cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        for line in path.read_text().splitlines():
            if line and not line.startswith("#"):
                effect, command = line.split(maxsplit=1)
                yield path.stem, effect, command.replace("⏎", "\n")


def shell(command, workspace=SHOP):
    return inspect("Bash", {"command": command}, workspace)


def worst(inspection):
    return inspection and inspection.findings[0].effect.value
