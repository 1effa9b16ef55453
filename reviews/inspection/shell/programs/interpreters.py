"""Interpreters, and the commands of web frameworks and migration tools."""

import posixpath

from reviews.inspection import names, unknowns
from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command, Row
from reviews.inspection.shell.programs import project
from reviews.inspection.shell.programs.project import (
    BUILDS,
    CHECKS,
    SERVES,
    TESTS,
    run_code,
    run_file,
    run_task,
    tool,
)
from reviews.inspection.shell.programs.rows import (
    Table,
    does,
    looks,
    not_known,
    shows_secrets,
    subcommands,
    when,
)

MIGRATES = does(Effect.PUBLISH, "Changes a database")
_WIPES = does(Effect.DESTROY, "Empties or drops a database")
_GENERATES = tool("Generates code for the project")
_FRAMEWORK_SCRIPTS = {"manage.py": "django-admin", "artisan": "artisan", "console": "symfony-console"}
_MODULES = {"json.tool": "cat", "django": "django-admin", "venv": "virtualenv", "build": "pyproject-build"}
_MODULES |= dict.fromkeys(("unittest", "doctest"), "pytest")
_MODULES |= dict.fromkeys(("py_compile", "compileall"), "pyflakes")
_MODULES |= dict.fromkeys(("site", "sysconfig", "platform"), "uname")


def _script(command: Command, language: str, words: list[str]) -> None:
    path, *arguments = words or ["-"]
    if path == "-":
        run_code(command, language, command.stdin or unknowns.VARIABLE, arguments, path)
    elif (framework := _FRAMEWORK_SCRIPTS.get(posixpath.basename(path))) and command.content_of(path) is None:
        command.runs("Runs the project's script {}", path)
        command.call([framework, *arguments])
    elif posixpath.basename(path) == "setup.py" and "install" in arguments:
        does(Effect.INSTALL, "Installs the project")(command)
    else:
        run_file(command, path, arguments, language)


def _python(command: Command) -> None:
    at = next((at for at, word in enumerate(command.args) if word in ("-c", "-m")), None)
    if at is not None and not (before := command.options("-W -X", stop=True)).has("-c -m"):
        at = None  # the option is the script's own
    words, command.args = (command.args[at:], command.args[:at]) if at is not None else ([], command.args)
    before = command.strict_options("-u -B -O -E -I -s -S -q -b -v -P -3", "-W -X", stop=True)
    command.operation = "python"
    if len(words) < 2:
        _script(command, "python", before.operands)
    elif words[0] == "-c":
        run_code(command, "python", words[1], words[2:])
    else:
        _module(command, words[1], words[2:])


def _module(command: Command, name: str, arguments: list[str]) -> None:
    if name in _MODULES or command.shell.knows(name):
        return command.call([_MODULES.get(name, name), *arguments])
    stem = name.replace(".", "/")
    places = [f"{folder}{stem}{ending}" for folder in ("", "src/") for ending in (".py", "/__main__.py")]
    reading = project.read_script(command, [command.resolve(each)[0] for each in places], arguments, "python")
    if reading or _is_the_projects(command, name):
        run_task(command, name, arguments, what="module", reading=reading)
    else:
        command.call([name, *arguments], among_dependencies=True)


def _is_the_projects(command: Command, module: str) -> bool:
    own = posixpath.basename(command.workspace.root).replace("-", "_")
    return module.partition(".")[0] in (own, "src", "app", "tests", "scripts", "tools")


def _interpreter(language: str, *, inline: str, checks: str = "", valued: str = "", flags: str = "") -> Row:
    def row(command: Command) -> None:
        if language == "JavaScript" and "-pe" in command.args[:3]:  # Node's own spelling of `-p -e`
            command.args[command.args.index("-pe")] = "-p"
        found = command.strict_options(f"{flags} {checks}", f"{valued} {inline}", stop=True)
        project.check_paths(
            command, [value for name, value in found.given if value and name in valued.split()]
        )
        if found.has(inline):
            for path in found.values("--env-file --env-file-if-exists"):
                command.reads(path)
            run_code(command, language, "\n".join(found.values(inline)), found.operands)
        elif checks and found.has(checks):
            (TESTS if found.has("--test") else CHECKS)(command)
        else:
            _script(command, language, found.operands)

    return row


_NODE = _interpreter(
    "JavaScript",
    inline="-e -p --eval --print",
    checks="-c --check --test",
    valued="-r --require --import --loader --env-file --test-name-pattern --test-reporter --project",
    flags="--watch --inspect --no-warnings --enable-source-maps --experimental-vm-modules "
    "--experimental-strip-types "
    "--input-type --max-old-space-size --expose-gc --trace-warnings "
    "--transpile-only --esm --experimental-test-coverage --experimental-test-module-mocks "
    "--experimental-transform-types --experimental-sqlite --no-deprecation --trace-deprecation "
    "--trace-uncaught --stack-size --env-file-if-exists --test-only --test-concurrency --test-timeout",
)


def _runs_tasks(command: Command) -> None:
    for name in command.options().operands:
        run_task(command, name, [word for word in command.args if "=" in word])


def _artisan_command(command: Command) -> None:
    """Most of these act on a live application, so only those that make code count as plain."""
    name = command.options().operands[0]
    if name.startswith("make:") or names.weight_of(name):
        run_task(command, name)
    else:
        not_known(command)


def _inline(command: Command) -> None:
    command.cannot_read("Runs code with the project's database at hand ({})")


_ALEMBIC = {
    "current|history|heads|show|branches|check": looks,
    "revision|init|merge|migrate": _GENERATES,
    "upgrade|stamp": when("--sql", looks, MIGRATES),
    "downgrade": when("--sql", looks, _WIPES),
}
_MIGRATIONS = subcommands(
    {
        "status|info|validate|version|list": looks,
        "history|check|diff|migrate:status|migrate:list|migration:show": looks,
        "create|new|generate|make|migrate:make|migration:generate|migration:create|seed:make": _GENERATES,
        "migrate|up|update|upgrade|deploy|apply": MIGRATES,
        "push|run|baseline|repair|seed|migrate:latest|migrate:up": MIGRATES,
        "db:migrate|db:seed|db:seed:all|db:create|seed:run|migration:run|schema:sync": MIGRATES,
        "down|rollback|undo|revert": MIGRATES,
        "redo|migrate:rollback|migrate:down|db:migrate:undo|migration:revert": MIGRATES,
        "clean|drop|reset|drop-all|dropAll|db:drop|schema:drop|db:migrate:undo:all": _WIPES,
        "migration|migrate|database|schema run|apply|revert|redo|setup": MIGRATES,
        "migration|migrate|database|schema drop|reset|clean": _WIPES,
        "migration|migrate add|generate|new|diff|info|list|status": _GENERATES,
    },
    valued="-d -path -database -dir --url --env --config --dir",
    bare=not_known,
)

PROGRAMS: Table = {
    "python|pypy|py|ipython": _python,
    "node|nodejs|tsx|ts-node|vite-node|nodemon": _NODE,
    "ruby": _interpreter("Ruby", inline="-e", checks="-c", valued="-I -r", flags="-w -W"),
    "php": _interpreter("PHP", inline="-r", checks="-l -m -i", valued="-d"),
    "lua|luajit": _interpreter("Lua", inline="-e"),
    "Rscript": _interpreter("R", inline="-e"),
    "julia": _interpreter("Julia", inline="-e", flags="--project"),
    "elixir": _interpreter("Elixir", inline="-e"),
    "django-admin": subcommands(
        {
            "test": TESTS,
            "check|showmigrations|sqlmigrate|help|version|inspectdb": CHECKS,
            "makemigrations|startapp|makemessages|compilemessages|collectstatic": _GENERATES,
            "runserver": SERVES,
            "migrate": when("--plan --check", CHECKS, MIGRATES),
            "loaddata|createsuperuser|changepassword|clearsessions|createcachetable": MIGRATES,
            "flush|reset_db": _WIPES,
            "diffsettings": shows_secrets,
            "shell|shell_plus|dbshell": _inline,
        }
    ),
    "flask": subcommands(
        {
            "run": SERVES,
            "routes": CHECKS,
            "shell": _inline,
            **{f"db {name}": row for name, row in _ALEMBIC.items()},
        },
        valued="--app -A",
        flags="--debug",
    ),
    "alembic": subcommands(_ALEMBIC, valued="-c -n -x --config --name"),
    "rails|rake": subcommands(
        {
            "test|spec|test:system|test:all": TESTS,
            "routes|about|stats|notes|db:migrate:status|db:version|zeitwerk:check": CHECKS,
            "generate|g|new|destroy|d|db:schema:dump": _GENERATES,
            "server|s": SERVES,
            "db:create|db:prepare|db:setup|db:test:prepare": MIGRATES,
            "db:schema:load|db:seed:replant": _WIPES,
            "console|c|runner|r|dbconsole|db": _inline,
            "credentials:show|credentials:edit": shows_secrets,
        },
        flags="-T --tasks --trace",
        bare=TESTS,
        other=_runs_tasks,
    ),
    "artisan|symfony-console": subcommands(
        {
            "test": TESTS,
            "list|about|route:list|migrate:status|debug:router|debug:container|lint:twig|lint:yaml": CHECKS,
            "serve": SERVES,
            "cache:clear|config:clear|route:clear|view:clear|optimize|optimize:clear|config:cache": BUILDS,
            "tinker|db": _inline,
        },
        other=_artisan_command,
    ),
    "prisma": subcommands(
        {
            "generate|format|validate|version|init": _GENERATES,
            "migrate status|diff": looks,
            "db pull": _GENERATES,
            "migrate dev|deploy|resolve": MIGRATES,
            "db seed|execute": MIGRATES,
            "db push": when("--force-reset --accept-data-loss", _WIPES, MIGRATES),
            "migrate reset": _WIPES,
        }
    ),
    "flyway|liquibase|dbmate|goose|migrate|knex": _MIGRATIONS,
    "sequelize|sequelize-cli|typeorm|drizzle-kit|diesel|sqlx|atlas": _MIGRATIONS,
    "uvicorn|gunicorn|hypercorn|daphne|puma|rackup|http.server|streamlit": SERVES,
}
