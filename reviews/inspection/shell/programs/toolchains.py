"""The languages' own toolchains, and other tools whose subcommands matter."""

from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.programs import defined
from reviews.inspection.shell.programs.interpreters import MIGRATES
from reviews.inspection.shell.programs.packages import (
    CONFIGURES,
    INSTALLS_FOR_ALL,
    PUBLISHES,
    REMOVES,
    UPDATES,
    executes,
    installs,
)
from reviews.inspection.shell.programs.project import (
    BUILDS,
    CHECKS,
    FORMATS,
    TESTS,
    run_code,
    run_file,
    run_task,
    tool,
)
from reviews.inspection.shell.programs.rows import (
    Table,
    does,
    fetches,
    looks,
    shows_secrets,
    subcommands,
    unless,
    when,
)

_GO_RUNS_OTHERS = "-exec -toolexec -vettool --exec --toolexec"
_RELEASES = does(Effect.PUBLISH, "Makes a release")


def _go_run(command: Command) -> None:
    found = command.options("-tags -ldflags -gcflags -mod -exec -toolexec", stop=True, clusters=False)
    command.refuse(found, _GO_RUNS_OTHERS)
    package, *arguments = found.operands or ["."]
    if "@" in package:
        command.does(Effect.UNKNOWN, "Downloads and runs {}", " ".join(found.operands))
    else:
        run_file(command, package, arguments, "Go")


def _runs_the_program(command: Command) -> None:
    found = command.options(
        "-p -c -f --bin --example --package --project --features --configuration --framework"
    )
    run_task(
        command, found.value("--bin --example --project", command.operation), found.operands, what="program"
    )


def _cargo(command: Command) -> None:
    command.args = [word for word in command.args if not word.startswith("+")]  # the toolchain
    if any(word.startswith("--config") for word in command.args):
        command.unknown_option("--config")
    _CARGO(command)


def _java(command: Command) -> None:
    found = command.options("-cp -classpath -jar -m -p --class-path", stop=True, clusters=False)
    if jar := found.value("-jar"):
        run_file(command, jar, found.operands, "Java")
    elif found.operands:
        run_file(command, found.operands[0], found.operands[1:], "Java")
    else:
        looks(command)


def _deno_run(command: Command) -> None:
    path, *arguments = command.options(stop=True).operands or ["-"]
    if ":" in path:
        command.does(Effect.DESTROY, "Runs code straight from the network ({})", path)
    else:
        run_file(command, path, arguments, "JavaScript")


def _named_task(command: Command) -> None:
    name, *arguments = command.options().operands or [""]
    run_task(command, name, arguments, reading=defined.task(command, "deno", name, arguments))


def _coverage_run(command: Command) -> None:
    found = command.options("--source --rcfile --include --omit --data-file -m", stop=True)
    at = (
        command.args.index("-m")
        if found.has("-m") and "-m" in command.args
        else len(command.args) - len(found.operands)
    )
    command.call(["python", *command.args[at:]])


def _cmake(command: Command) -> None:
    installs_it = "install" in command.args or "--install" in command.args
    (INSTALLS_FOR_ALL if installs_it else tool("Builds the project", refused="-E -P"))(command)


def _go_clean(command: Command) -> None:
    (INSTALLS_FOR_ALL if {"-modcache", "-i"} & set(command.args) else BUILDS)(command)


_CARGO = subcommands(
    {
        "test|t|nextest|bench|tarpaulin|llvm-cov|miri|insta|fuzz|mutants": TESTS,
        "build|b|doc|clean|package|expand|init|new|fetch|vendor|generate-lockfile": BUILDS,
        "rustc|rustdoc|zigbuild|set-version": BUILDS,
        "check|c|clippy|fix|deny|audit|machete|udeps|shear|bloat|semver-checks": CHECKS,
        "hack|msrv check|clippy|build|test|verify": CHECKS,
        "fmt|sort": FORMATS,
        "tauri": lambda command: command.call(["tauri", *command.args]),
        "run|r|xtask": _runs_the_program,
        "tree|metadata|version|locate-project|pkgid|help": looks,
        "search|info|outdated": fetches,
        "add": installs("-F -p --features --package --rename"),
        "update|upgrade": UPDATES,
        "remove|rm": REMOVES,
        "install|uninstall|binstall": INSTALLS_FOR_ALL,
        "publish": when("--dry-run", BUILDS, PUBLISHES),
        "yank|owner|release": PUBLISHES,
        "login": CONFIGURES,
    },
    flags="-q -v --quiet --verbose --locked --offline --frozen",
    valued="--color",
)


PROGRAMS: Table = {
    "playwright|cypress": subcommands(
        {"test|run|show-report|verify": TESTS, "install|install-deps": INSTALLS_FOR_ALL}
    ),
    "coverage": subcommands({"run": _coverage_run, "report|html|xml|json|lcov|combine|erase": CHECKS}),
    "nyc|c8": executes("-r --reporter", "--all --check-coverage"),
    "pre-commit|lefthook|prek": subcommands(
        {
            "run|validate-config": CHECKS,
            "install|uninstall|autoupdate": does(Effect.OUTSIDE, "Changes the repository's hooks"),
        },
        bare=CHECKS,
    ),
    "semantic-release|release-it|np": _RELEASES,
    "goreleaser|vsce": subcommands(
        {"check|ls": CHECKS, "build|package": BUILDS}, bare=_RELEASES, other=_RELEASES
    ),
    "go": subcommands(
        {
            "test": tool("Runs the project's tests", refused=_GO_RUNS_OTHERS, is_test=True),
            "build|generate|work": tool("Builds the project", refused=_GO_RUNS_OTHERS),
            "vet|fix": tool("Checks the project's code", refused=_GO_RUNS_OTHERS),
            "fmt": FORMATS,
            "clean": _go_clean,
            "run": _go_run,
            "list|doc|version|help": looks,
            "env": when("-w -u", CONFIGURES, looks),
            "mod tidy|download|vendor|verify|init|edit": BUILDS,
            "mod graph|why": looks,
            "tool cover|pprof|trace|nm|objdump|covdata": CHECKS,
            "tool": executes(),
            "get": installs(),
            "install": INSTALLS_FOR_ALL,
        },
        folder="-C",
    ),
    "cargo": _cargo,
    "java": _java,
    "java_home": looks,
    "dotnet": subcommands(
        {
            "test": TESTS,
            "build|restore|clean|pack|publish|new|sln": BUILDS,  # `publish` only fills a folder
            "format|csharpier": FORMATS,
            "run|watch": _runs_the_program,
            "list": looks,
            "tool|workload|nuget list": looks,
            "add": installs("-v --version"),
            "remove": REMOVES,
            "tool restore": BUILDS,
            "user-secrets list": shows_secrets,
            "tool|workload install|update|uninstall": INSTALLS_FOR_ALL,
            "nuget push|delete": PUBLISHES,
            "ef migrations add|list|script|remove": BUILDS,
            "ef database update": MIGRATES,
            "ef database drop": does(Effect.DESTROY, "Drops a database"),
        }
    ),
    "deno": subcommands(
        {
            "test|bench|coverage": TESTS,
            "check|lint|doc|info": CHECKS,
            "fmt": FORMATS,
            "run": _deno_run,
            "eval": lambda command: run_code(command, "JavaScript", " ".join(command.options().operands)),
            "task": _named_task,
            "add|install": installs(),
            "publish|deploy": PUBLISHES,
        }
    ),
    "swift|dart|flutter|zig|stack|cabal|dune|meson": subcommands(
        {
            "test|runtest": TESTS,
            "build|clean|setup|compile|gen-l10n": BUILDS,
            "devices|emulators": unless("--launch --create", looks),
            "pub|package deps|describe|dump-package|show-dependencies": looks,
            "pub outdated": fetches,
            "analyze|doctor|fix": CHECKS,
            "format|fmt": FORMATS,
            "run": _runs_the_program,
            "pub get|add": installs(),
            "package resolve": installs(),
            "pub upgrade": UPDATES,
            "pub publish": PUBLISHES,
            "upload": PUBLISHES,
            "install": INSTALLS_FOR_ALL,
        }
    ),
    "cmake": _cmake,
    "xcodebuild": lambda command: (INSTALLS_FOR_ALL if "install" in command.args else BUILDS)(command),
}
