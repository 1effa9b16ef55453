"""What the server learns from the machine. Nothing that a call names is run, unless by `shop.do`."""

import json
import subprocess
import time
from types import SimpleNamespace

import pytest

from hitl_client.machine import journal, looking
from tests.machine.shop import items, worst


@pytest.fixture
def messy(shop):
    shop.write(
        {
            "uploads/contract 1.pdf": "x" * 2000,
            "uploads/日本\n語.png": "y",
            ".env": "KEY=1",
            "data/shop.db": "d",
        }
    )
    shop.write(
        {"dist/app.js": "", "node_modules/a/index.js": "", "src/app.py": "print(2)\n", "notes.md": "Mine"}
    )
    return shop


def test_only_what_nothing_else_holds_waits(messy):
    expected = {
        "rm -rf docs/guides dist node_modules gone": [],
        "find . -name '*.js' -delete": [],
        "git checkout docs && git status": [],
        "git checkout main": [],
        "cp .env.example .env.local": [],
        "rm -rf uploads": ["uploads/contract 1.pdf", "uploads/日本 語.png"],
        "rm src/*.py": ["src/app.py"],
        "cd data && rm -f *.db": ["data/shop.db"],
        "find . -name '*.md' -delete": ["notes.md"],
        "python -c \"import shutil; shutil.rmtree('data')\"": ["data/shop.db"],
        "mv notes.md dist && rm -rf dist": ["notes.md"],
        "echo A=1 > .env": [".env"],
        "git checkout src": ["src/app.py"],
        "git reset --hard": ["src/app.py"],
        "git clean -fd": ["notes.md"],
        "git clean -fdX data": ["data/shop.db"],
    }
    found = {line: messy.ask(line) for line in expected}
    assert {
        line: [" ".join(item.replace("⏎", " ").split()) for item in items(request)]
        for line, request in found.items()
    } == expected
    assert {line: request["proceed"] for line, request in found.items()} == {
        line: not lost for line, lost in expected.items()
    }
    assert "2 files, 2 KB, that git does not hold" in found["rm -rf uploads"]["summary"]


def test_a_call_that_needs_no_facts_takes_one_exchange(messy):
    for call in (
        {"line": "git status | head"},
        {"line": "cat src/app.py"},
        {"tool": "Edit", "file_path": "src/app.py"},
    ):
        assert messy.ask(**call)["proceed"] and len(messy.posts) == 1


def test_what_this_run_made_goes_through_until_someone_else_changes_it(shop):
    shop.write({"mine.txt": "Mine"})
    time.sleep(0.05)
    shop.do("mkdir -p work && echo 1 > work/a.txt && echo 2 > b.txt && mv mine.txt moved.txt")
    assert [shop.ask(line)["proceed"] for line in ("rm -r work", "rm b.txt", "rm moved.txt")] == [
        True,
        True,
        False,
    ]
    time.sleep(0.05)
    shop.write({"b.txt": "Mine now", "work/mine.txt": "Mine"})
    assert items(shop.ask("rm -r work b.txt")) == ["work/mine.txt", "b.txt"]
    shop.session = "another"
    assert not shop.ask("rm work/a.txt")["proceed"]


def test_a_call_that_never_ran_does_not_claim_what_its_user_later_puts_there(shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(journal, "time", SimpleNamespace(time=lambda: time.time() - 600))
        assert shop.ask(tool="Write", file_path=str(shop.root / "plan.txt"), content="A")["proceed"]
    shop.write({"plan.txt": "Mine"})
    assert items(shop.ask("rm plan.txt")) == ["plan.txt"]


def test_commits_and_stashes_that_nothing_else_has_are_named(shop):
    shop.with_remote()
    assert worst(shop.ask("git reset --hard")) == "commit"
    shop.sh(
        "git checkout -qb fix && git commit -q --allow-empty -m 'Only here' "
        "&& git branch twin && git branch old main"
    )
    assert all(
        shop.ask(line)["proceed"]
        for line in ("git reset --hard HEAD~", "git branch -D twin old", "git stash drop")
    )
    shop.sh("git branch -qD twin && echo 2 > src/app.py && git stash -q")
    for line in ("git reset --hard origin/main", "git checkout main && git branch -D fix"):
        assert [item[8:] for item in items(shop.ask(line))] == ["Ada: Only here"]
    assert "src/app.py" in items(shop.ask("git stash drop stash@{0}"))[0]
    assert not shop.ask("git stash pop && git checkout .")["proceed"]


def test_another_repository_is_named_and_a_work_tree_is_the_projects(shop):
    shop.sh(
        "git init -q vendor/lib && git worktree add -q ../elsewhere && git worktree add -q .git/trees/cart"
    )
    assert items(shop.ask("rm -rf vendor")) == ["vendor/lib"]
    for line in (
        "cd ../elsewhere && pytest && rm -r docs",
        "touch .git/trees/cart/a",
        "git worktree remove --force ../elsewhere",
    ):
        assert shop.ask(line)["proceed"], line
    assert worst(shop.ask("touch ../other/a")) == "outside"


def test_a_link_is_followed_to_where_it_leads(shop, folder):
    shop.write({"../.ssh/id_rsa": "KEY", "../papers/a.txt": "A"})
    shop.sh("ln -s ~/.ssh/id_rsa notes.txt && ln -s ~/papers docs/more && git add -A && git commit -qm Links")
    found = [
        shop.ask(tool="Read", file_path="notes.txt"),
        *map(shop.ask, ["cd docs && echo > more/a.txt", "rm -r docs/more/", "rm docs/more"]),
    ]
    assert list(map(worst, found)) == ["secret", "outside", "outside", "edit"]


def test_a_push_says_what_it_sends_and_a_grant_goes_by_the_real_branch(shop):
    shop.with_remote()
    shop.sh("git checkout -qb fix && echo 2 > src/app.py && git commit -qam 'Mend totals'")
    first = shop.ask("git push")
    assert first["summary"] == "Pushes fix to origin: 1 commit to fix on origin, which is new there"
    assert [items(first)[0][8:], items(first)[1]] == ["Ada: Mend totals", "src/app.py"]
    assert "Mend totals" in items(shop.ask("gh pr create --fill"))[0]
    shop.reviewer.decide(first, "approve", grant=True)
    assert shop.ask("git push origin HEAD")["proceed"]

    shop.sh(
        "echo KEY=1 > .env && git add -f .env && git commit -qm Oops && git rm -q .env && git commit -qm Undo"
    )
    leak = shop.ask("git push")
    assert (leak["status"], leak["grant_offer"], leak["at_stake"][0]["items"]) == ("pending", None, [".env"])
    shop.sh(
        "git checkout -q main && git commit -q --allow-empty -m Theirs "
        "&& git push -q && git reset -q --hard HEAD~"
    )
    assert "its default branch" in shop.ask("git push")["summary"]
    assert "Theirs" in shop.ask("git push -f")["at_stake"][0]["items"][0]
    shop.write({"server.key": "KEY"})
    assert worst(shop.ask("git add -A")) == "secret"


FORCED = "git push --force origin main"


@pytest.mark.parametrize(
    ("line", "files"),
    [
        (
            "make check",
            {
                "Makefile": (
                    "GIT = git\ncheck: lint "
                    f"sync\nlint:\n\tfrob\nsync:\n\t@{FORCED.replace('git', '$(GIT)')}\n"
                )
            },
        ),
        (
            "make",
            {"Makefile": "include rules.mk\nall: b\n", "rules.mk": f"a:\n\t$(MAKE) b\nb:\n\t{FORCED}\n"},
        ),
        (
            "cd src && npm test",
            {"package.json": json.dumps({"scripts": {"test": "jest", "posttest": FORCED}})},
        ),
        (
            "pnpm lint",
            {
                "package.json": json.dumps({"scripts": {"lint": "./a.sh"}}),
                "a.sh": f"#!/bin/sh\nls\n{FORCED}\n",
            },
        ),
        (
            "just check main",
            {"justfile": "check to: (sync to)\n  ls\n\nsync to:\n  git push --force origin {{to}}\n"},
        ),
        (
            "task check",
            {"Taskfile.yml": f"tasks:\n  check:\n    deps: [a]\n  a:\n    cmds:\n      - {FORCED}\n"},
        ),
        ("mise run check", {"mise.toml": f'[env]\nA = "1"\n[tasks.check]\nrun = "{FORCED}"\n'}),
        ("python -m tools.tidy", {"tools/tidy.py": f"import os\nimport odd\nos.system('{FORCED}')\n"}),
        ("bash run.sh sync", {"run.sh": f'case "$1" in\n  sync) {FORCED};;\n  *) ls;;\nesac\n'}),
    ],
)
def test_a_grave_effect_in_a_definition_counts_and_its_line_is_shown(shop, line, files):
    shop.write(files)
    request = shop.ask(line)
    assert worst(request) == "destroy" and any(FORCED in item for item in items(request))


def test_a_harmless_definition_is_routine_whatever_its_name_and_a_grant_ends_with_it(shop):
    makefile = 'deploy:\n\techo "$$API_TOKEN" > /dev/null\nlint:\n\tfrob $(X)\nship:\n\tfrob\nsync:\n\t{}\n'
    shop.write(
        {"Makefile": makefile.format("git push origin a"), "run.sh": f"case $1 in sync) {FORCED};; esac"}
    )
    assert [
        worst(shop.ask(line)) for line in ("make deploy", "make lint", "sh run.sh test", "make ship")
    ] == ["run", "run", "run", "publish"]
    assert "which this line changes first" in str(shop.ask("git checkout main -- Makefile && make lint"))
    shop.reviewer.decide(shop.ask("make sync"), "approve", grant=True)
    assert shop.ask("make sync")["proceed"]
    shop.write({"Makefile": makefile.format("frob; git push origin a")})
    assert not shop.ask("make sync")["proceed"]


def test_a_module_that_lies_in_the_project_is_the_projects(shop):
    line = 'python -c "from tills import totals; print(totals.of(1))"'
    assert not shop.ask(line)["proceed"]
    shop.write({"src/tills/__init__.py": ""})
    assert worst(shop.ask(line)) == "run"


def test_the_projects_own_programs_and_processes_are_routine(shop):
    assert not shop.ask("npx frob check")["proceed"]
    shop.write({"node_modules/.bin/frob": ""})
    assert shop.ask("npx frob check")["proceed"] and not shop.ask("npx frob deploy")["proceed"]
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as before:
        time.sleep(0.1)
        shop.ask("pytest")
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as during:
            shop.review.journal.end(shop.key)
            assert [shop.ask(f"kill {each.pid}")["proceed"] for each in (before, during)] == [False, True]


def test_where_a_command_points_is_named_without_its_credentials(shop, monkeypatch):
    shop.write(
        {
            "../.kube/config": "current-context: prod-eu\nusers: [{token: hunter2}]",
            ".env": "DATABASE_URL=postgres://app:hunter2@db.example.com/shop",
        }
    )
    assert items(shop.ask("kubectl apply -f a.yaml")) == ["prod-eu"]
    for line in ("pytest", "python manage.py migrate"):
        request = shop.ask(line)
        assert (request["status"], items(request)) == ("pending", ["db.example.com"])
        assert "hunter2" not in json.dumps(shop.posts)
    shop.write({".env": "DB_HOST=files-db.example.com"})
    assert items(shop.ask("pytest")) == ["files-db.example.com"]
    shop.write({".env": "DATABASE_URL=file:./dev.db"})
    assert shop.ask("pytest")["proceed"]
    shop.write({".env": "DB_HOST=db.example.com", ".env.test": "DATABASE_URL=postgres://localhost/shop_test"})
    assert shop.ask("pytest")["proceed"]


def test_it_asks_again_if_more_is_at_stake_by_the_time_of_the_yes(messy):
    cards = []

    def on_card(card):
        cards.append(card)
        messy.write({"uploads/new.pdf": "z"} if len(cards) == 1 else {})

    assert messy.ask("rm -r uploads", on_card=on_card)["id"] == cards[1]["id"]
    assert cards[1]["at_stake"][0] == {
        "text": "This has changed since it was approved",
        "items": ["uploads/new.pdf"],
    }
    assert messy.agent.post(f"/requests/{cards[0]['id']}/claim", {"claim": "a"}).status_code == 409
    cards.clear()
    messy.ask("rm -r uploads", on_card=lambda card: (cards.append(card), messy.sh("rm uploads/new.pdf")))
    assert len(cards) == 1


def test_what_is_not_known_in_time_or_cannot_be_saved_waits(messy, monkeypatch):
    monkeypatch.setenv("HITL_UNDO_MEGABYTES", "0")
    cards = []
    assert messy.ask("echo > notes.md", on_card=cards.append)["proceed"]
    assert [card["at_stake"][0]["text"][:20] for card in cards] == ["No copy can be saved"]
    monkeypatch.setattr(looking, "SECONDS", 0)
    assert worst(messy.ask("rm -r docs")) == "discard"


@pytest.mark.parametrize("state", ["rm -rf .git", "rm -rf .git && git init -q && git add src"])
def test_it_copes_with_no_repository_and_an_empty_one(shop, state):
    shop.sh(state)
    assert items(shop.ask("rm -r docs")) == ["docs/guides/a.md"]
    assert not shop.ask("git reset --hard")["proceed"]


def test_it_copes_with_a_rebase_under_way_and_a_submodule(shop):
    shop.sh(
        "git clone -q . ../lib && git -c protocol.file.allow=always submodule "
        "-q add ../lib lib && git commit -qm Lib"
    )
    shop.sh(
        "git checkout -qb a && echo a > src/app.py && git commit -qam A && git checkout -q main "
        "&& echo b > src/app.py && git commit -qam B; git rebase a",
        check=False,
    )
    assert items(shop.ask("git reset --hard")) == ["src/app.py"]
    assert items(shop.ask("rm -rf lib")) == ["lib"]
    assert shop.ask("rm -r lib/docs")["proceed"]
