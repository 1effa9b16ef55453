"""What work is organised with: terminal multiplexers, local issue trackers, version control beside git."""

from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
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

_RUN_OTHERS = "--config --config-file --config-option --tool --diff-cmd"
_LOOKS_AT_COMMITS = unless(_RUN_OTHERS, looks)


def _commits(command: Command) -> None:
    command.does_here(Effect.COMMIT, "Makes or changes a commit")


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
            "describe|new|commit|squash": unless(_RUN_OTHERS, _commits),
            "git fetch": unless(_RUN_OTHERS, fetches),
            "git push": does(Effect.PUBLISH, "Pushes to a remote"),
        }
    ),
    "hg|svn": subcommands({"status|st|log|diff|summary|info": _LOOKS_AT_COMMITS}),
}
