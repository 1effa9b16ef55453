"""Every line here runs for real, inside a folder that the test made."""

import io
import os
import random
import shlex
import time

import pytest

from hitl_client.cli import main


@pytest.fixture
def undo(capsys, monkeypatch):
    monkeypatch.setattr("hitl_client.cli.exit_on_signals", lambda: None)
    monkeypatch.setattr("sys.stdin", io.StringIO())

    def run(*words):
        return main(["undo", *words]), "".join(capsys.readouterr())

    return run


def tree(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.parts and not path.is_dir())
    return {
        path: (os.readlink(path) if path.is_symlink() else path.read_text(), path.lstat().st_mode)
        for path in paths
    }


def test_it_puts_back_files_with_their_modes_and_links_and_keeps_them_private(shop, folder, undo):
    shop.write({"docs/mine.sh": "Mine", "docs/dist/app.js": "Built"})
    shop.sh("chmod 750 docs/mine.sh && ln -s mine.sh docs/link && mkdir docs/empty")
    before = tree(shop.root)
    request = shop.do("rm -r docs")
    saved = folder / ".local/state/needs-you/saved"
    assert not any(path.stat().st_mode & 0o077 for path in [saved, *saved.rglob("*")])
    assert "Mine" not in str(shop.posts) and request["id"] in undo()[1]
    assert undo(request["id"])[0] == 0
    del before[shop.root / "docs/dist/app.js"]
    assert tree(shop.root) == before and (shop.root / "docs/empty").is_dir()


def test_it_asks_before_it_replaces_a_newer_file_and_saves_that_too(shop, undo):
    shop.write({"notes.md": "First"})
    time.sleep(0.05)
    request, notes = shop.do("echo Second > notes.md"), shop.root / "notes.md"
    assert (request["status"], undo(request["id"])[0], notes.read_text()) == ("auto_approved", 0, "First")
    time.sleep(0.05)
    notes.write_text("Third")
    code, said = undo(request["id"])
    assert code and "notes.md" in said and notes.read_text() == "Third"
    replaced = undo(request["id"], "--yes")[1].split("replaces as ")[1][:36]
    assert (notes.read_text(), undo(replaced)[0], notes.read_text()) == ("First", 0, "Third")


def test_it_puts_back_commits_the_index_and_a_stash_after_git_has_forgotten_them(shop, undo):
    shop.sh("echo s > src/app.py && git stash -q && git commit -q --allow-empty -m Lost")
    shop.sh("echo staged > src/app.py && git add src && echo unstaged > src/app.py")
    state = "git log --format=%H; git stash list --format=%H; git show :src/app.py; cat src/app.py"
    before = shop.sh(state)
    requests = [shop.do("git reset --hard HEAD~"), shop.do("git stash drop")]
    shop.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
    assert [undo(request["id"])[0] for request in requests] == [0, 0]
    assert shop.sh(state) == before


@pytest.mark.parametrize("line", ["git diff | git apply -R", "git diff | patch -R -p1"])
def test_it_puts_back_the_changes_that_a_reversed_patch_took(shop, undo, line):
    shop.write({"src/app.py": "Mine\n"})
    request, app = shop.do(line), shop.root / "src/app.py"
    assert request["status"] == "auto_approved" and app.read_text() != "Mine\n"
    assert (undo(request["id"])[0], app.read_text()) == (0, "Mine\n")


def test_old_copies_are_forgotten_at_most_once_a_day(shop, folder):
    state = folder / ".local/state/needs-you"
    shop.write({"a.md": "A", "b.md": "B", "c.md": "C"})
    old = state / "saved" / shop.do("rm a.md")["id"]
    os.utime(old, (0, 0))
    recent = state / "saved" / shop.do("rm b.md")["id"]
    assert old.exists()
    os.utime(state / "tidied", (0, 0))
    shop.do("rm c.md")
    assert (old.exists(), recent.exists()) == (False, True)


def test_one_byte_is_not_plural(shop):
    shop.write({"notes.md": "x"})
    assert shop.do("rm notes.md")["at_stake"][0]["text"].startswith("1 file, 1 byte, ")


NAMES = [
    "src/app.py",
    "docs/guides/a.md",
    "notes.md",
    "uploads/a b.pdf",
    "uploads/é/c.txt",
    "src/new.py",
    "x.db",
]
FOLDERS = ["src", "docs", "uploads", "uploads/é"]
LINES = [
    "rm -f {file}",
    "rm -rf {folder}",
    "rm -f {folder}/*",
    "find {folder} -name '*.*' -delete",
    "echo {word} > {file}",
    "sed -i s/^/{word}/ {file}",
    "truncate -s 0 {file}",
    "mv {file} {other}",
    "mv {file} {folder}",
    "mv {folder} dist",
    "cp {file} {other}",
    "cp -r {folder}/. src",
    "python3 -c \"import os; os.replace('notes.md', 'src/new.py')\"",
    "git checkout -- {folder}",
    "git checkout HEAD {file}",
    "git restore .",
    "git reset --hard",
    "git clean -fd",
    "git clean -fdx",
    "git rm -rfq {folder}",
    "git stash -u && git stash drop",
    "git add {file} && git reset --hard",
]


@pytest.mark.parametrize("seed", range(4))
def test_no_byte_that_git_did_not_hold_is_lost(shop, undo, seed):
    draw = random.Random(seed)
    lines = draw.sample(LINES, len(LINES)) * 2
    for step, pattern in enumerate(lines[seed % 2 :: 3]):
        shop.write({name: f"Mine {step} {name}\n" for name in draw.sample(NAMES, 4)})
        file, other = map(shlex.quote, draw.sample(NAMES, 2))
        line = pattern.format(file=file, other=other, folder=draw.choice(FOLDERS), word=f"w{step}")
        before = {
            text
            for path, (text, _) in tree(shop.root).items()
            if text.startswith("Mine") and "dist" not in path.parts
        }
        request = shop.do(line)
        if before - {text for text, _ in tree(shop.root).values()}:
            assert undo(request["id"], "--yes")[0] == 0, line
            assert before <= {text for text, _ in tree(shop.root).values()}, line
        shop.sh("rm -rf dist")
