"""The tools for Apple's and Android's apps and simulators."""

from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.programs.rows import Table, does, looks, not_known, subcommands, unless, when

_DRIVES_A_SIMULATOR = does(Effect.RUN, "Tries the project in a simulator")


def _screenshot(command: Command) -> None:
    for path in command.options("--type --display --mask").operands:
        command.writes(path)


def _property_list(command: Command) -> None:
    for path in command.strict_options("-p -lint -s", clusters=False).operands:
        command.reads(path)


PROGRAMS: Table = {
    "simctl": subcommands(
        {
            "list|listapps|get_app_container|bootstatus": looks,
            "boot|install|launch|terminate|shutdown": _DRIVES_A_SIMULATOR,
            "io booted screenshot": _screenshot,
            "erase|delete|uninstall": does(Effect.DISCARD, "Erases a simulator's data"),
        }
    ),
    "xcresulttool": subcommands({"get": looks}),
    "xcode-select": when("-p --print-path", unless("-s -r --switch --reset --install", looks), not_known),
    "plutil": _property_list,
    "adb": subcommands({"devices|version|get-state": looks, "logcat": unless("-c -f", looks)}, valued="-s"),
}
