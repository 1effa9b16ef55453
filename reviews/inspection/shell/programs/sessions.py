"""What work is organised with: terminal multiplexers, local issue trackers, version control beside git."""

from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.programs.rows import (
    Table,
    does,
    fetches,
    looks,
    not_known,
    subcommands,
    unless,
    unless_dry,
)

_FLAGS = "-p -s -q -v -u -A -G --patch --stat --summary --git --name-only --no-graph --no-pager --quiet"
_VALUED = "-r -c -l -n -m -T --revisions --rev --limit --message --template --from --to --into --color"


def _with_paths(row: Row) -> Row:
    """Other options choose another repository, or a program to run."""

    def checked(command: Command) -> None:
        for word in command.strict_options(_FLAGS, _VALUED).operands:
            not_known(command) if "://" in word else command.reads(word, recursive=True)
        row(command)

    return checked


_LOOKS_AT_COMMITS, _FETCHES = _with_paths(looks), _with_paths(fetches)
_COMMITS = _with_paths(lambda command: command.does_here(Effect.COMMIT, "Makes or changes a commit"))
_PUSHES = does(Effect.PUBLISH, "Pushes to a remote")
_DISCARDS = does(Effect.DISCARD, "Throws away changes that are not committed")


def _shows_panes(command: Command) -> None:
    """A format can run a command with `#(...)`, and `;` starts another tmux command."""
    runs_more = any("#(" in word or word.endswith(";") for word in command.args)
    (not_known if runs_more else looks)(command)


def _changes_issues(command: Command) -> None:
    for path in command.options("-f --file --body-file").values("-f --file --body-file"):
        command.reads(path)
    command.does_here(Effect.EDIT, "Changes the project's own list of issues")


PROGRAMS: Table = {
    "tmux": subcommands(
        {
            "ls|list-sessions|list-windows|list-panes|has-session|capture-pane|display-message": _shows_panes,
            "list-clients|list-keys|show-options|show-window-options": _shows_panes,
        },
        valued="-L -S",
        bare=not_known,
    ),
    "bd": subcommands(
        {
            "show|list|ready|blocked|search|count|stats|status|info|where|prime|children|comments": looks,
            "version|stale|statuses": looks,
            "dolt status": looks,
            "dolt remote list": looks,
            "worktree info|list": looks,
            "dep tree|list|cycles": looks,
            "create|update|close|reopen|comment|note|defer": unless("--db --repo", _changes_issues),
            "dep|comments|label add": unless("--db --repo", _changes_issues),
            "delete|purge|prune|compact": unless_dry(does(Effect.DISCARD, "Deletes issues")),
            "sync": does(Effect.PUBLISH, "Sends the project's issues to its remote"),
            "dolt push": does(Effect.PUBLISH, "Sends the project's issues to its remote"),
        },
        flags="--json --quiet -q",
    ),
    "jj": subcommands(
        {
            "status|st|log|diff|show|root|evolog": _LOOKS_AT_COMMITS,
            "bookmark|file|workspace|op list|log": _LOOKS_AT_COMMITS,
            "describe|new|commit|squash": _COMMITS,
            "git fetch": _FETCHES,
            "git push": _PUSHES,
        }
    ),
    "hg": subcommands(
        {
            "status|st|log|diff|summary": _LOOKS_AT_COMMITS,
            "add|commit|ci": _COMMITS,
            "pull": _FETCHES,
            "push": _PUSHES,
            "revert|purge": _DISCARDS,
        }
    ),
    "svn": subcommands(
        {
            "status|st|log|diff|info": _LOOKS_AT_COMMITS,
            "add": _COMMITS,
            "commit|ci": _PUSHES,
            "revert": _DISCARDS,
        }
    ),
}
