"""Judging an assignment that changes what other programs run."""

import re

from reviews.inspection import unknowns
from reviews.inspection.shell.command import Command
from reviews.text.variables import HOLDS_A_COMMAND, HOLDS_OPTIONS, SEARCH_PATHS, STEERS

_LOADS_CODE = re.compile(r"--?(?:r\b|require|import|(?:experimental-)?loader|exec|toolexec|javaagent|eval)")
INSTALLED_PROGRAMS = re.compile(
    r"/(?:usr/(?:local/(?:go/)?)?|opt/homebrew/|opt/local/|snap/)?s?bin"
    r"|/(?:(?:home|Users)/[^/]+|root)/(?:go|\.cargo|\.local|\.bun|\.pyenv|\.local/share/mise|\.dotnet|\.deno|\.volta"
    r"|\.asdf|\.rbenv|\.nix-profile|\.nvm/versions/node/[^/]+|\.?(?:mini|ana)(?:conda|forge)3?(?:/envs/[^/]+)?)"
    r"/(?:bin|shims|tools)|/usr/libexec"
    r"|/Applications/[^/]+\.app/Contents/(?:Resources|Developer/usr|Versions/[^/]+)/bin"
    r"|/opt/homebrew/opt/[^/]+/bin|/usr/(?:local/)?share/dotnet|/[a-z]:/(?i:Program Files[^/]*|Windows)/.+"
)


def check_assignment(command: Command, name: str, value: str) -> None:
    if HOLDS_A_COMMAND.fullmatch(name):
        output = command.output
        command.call_script(value)
        command.output = output
    elif name in SEARCH_PATHS:
        # `$PATH` is known, so an unknown variable in it is not its own earlier value.
        folders = [each for each in value.split(":") if each != unknowns.VARIABLE or name == "PATH"]
        wholes = [whole for folder in folders for whole in command.resolve(folder or ".")]
        is_unknown = unknowns.OUTPUT in folders or any(each.startswith(unknowns.VARIABLE) for each in folders)
        if (is_unknown and name == "PATH") or not all(
            INSTALLED_PROGRAMS.fullmatch(each) or command.workspace.holds(each) for each in wholes
        ):
            command.cannot_read("Takes programs or code from beyond the workspace, through {}", name)
    elif (
        (STEERS.fullmatch(name) and value not in ("", "/dev/null", "1"))
        or (HOLDS_OPTIONS.fullmatch(name) and (_LOADS_CODE.search(value) or unknowns.can_be_anything(value)))
        or (name == "IFS" and command.program != "read" and value.strip())
    ):
        command.cannot_read("Sets {}, which changes what programs do", name)
