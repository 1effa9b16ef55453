import gzip
import json
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from tests.support.pictures import handoff_with_screenshot
from tests.support.server import Server
from tests.support.services import Postgres

AWKWARD = b'{"z":9007199254740993,"a":480.00,"nul":"\\u0000","text":"\xf0\x9f\x90\x8d"}'
# What COPY, SQL or JSON Lines would read as something else. So many in one batch are written with COPY.
ODD = ["a\tb", "\\N", "\\t \\\\", "a\n\\.\r\n", "%s 'a' \"b\"", "日本語 עברית 🐍", "\x01\x0b\x7f\u2028\u202e"]
OPEN_THEN = {
    "waiting": None,
    "approved": {"decision": "approve"},
    "claimed": {"decision": "approve"},
    "granted": {"decision": "approve", "grant": True},
    "refused": {"decision": "reject", "grant": True},
}
SET_UP = """
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.auth.models import Group, User
Group.objects.create(name="finance").user_set.add(User.objects.get(username="reviewer"))
SessionStore().create()
from django.core.management import call_command
switched_off = ["--set=enabled=off", "--set=routing_key=" + "R" * 32]
call_command("destination", "add", "pager", "--type=pagerduty", *switched_off)
"""
DIE_ONCE_LOADED = """
import os
from django.core.management import call_command
from reviews.workflow import restoring
restoring.finish = lambda: os._exit(0)
call_command("restore", {file!r})
"""


def lines(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def write(path, items):
    path.write_bytes(gzip.compress("".join(json.dumps(item) + "\n" for item in items).encode()))
    return path


def post_odd_text(agent):
    """The requests as the server first returned them, before it read any from its database."""
    batch = [
        {"tool": text, "session": text, "key": text, "correlation": {text: text}, "risk": "safe"}
        | {"args": {f"{text}\0": f"\0{text}"}, "summary": f"{text}\0"}
        for text in ODD
    ]
    posted = agent.post("/requests/batch", json={"requests": batch}).json()["requests"]
    for name in ("tool", "session", "correlation", "args"):
        assert [request[name] for request in posted] == [sent[name] for sent in batch]
    return posted


def read_again(agent, requests):
    return [agent.get(f"/requests/{request['id']}").json() for request in requests]


def in_the_run(tool):
    return {"tool": tool, "args": {"count": 3}, "risk": "high", "session": "run"}


def leave_open(agent, reviewer):
    """What could be used after the backup: ids by name, beside a grant and a refusal for the run."""
    ids = {name: agent.post("/requests", json=in_the_run(name)).json()["id"] for name in OPEN_THEN}
    for name, decision in OPEN_THEN.items():
        if decision:
            reviewer.post(f"/requests/{ids[name]}/decision", json=decision).raise_for_status()
    assert claim(agent, ids["claimed"]).is_success
    return ids | {"automatic": agent.post("/requests", json={"tool": "look", "risk": "safe"}).json()["id"]}


def claim(agent, request_id):
    return agent.post(f"/requests/{request_id}/claim", json={"claim": "the first run"})


def on_sqlite(folder, blank):
    return Server(folder, like=blank, HITL_DATABASE_URL="")


@pytest.fixture(scope="module")
def original(tmp_path_factory, blank):
    """An installation on SQLite, backed up while an agent keeps posting."""
    folder = tmp_path_factory.mktemp("original")
    server = on_sqlite(folder, blank).cast().start()
    try:
        server.shell(SET_UP)
        agent, reviewer = server.api("agent"), server.api("reviewer")
        action = agent.post("/requests", content=b'{"tool":"refund","args":%b}' % AWKWARD).json()
        odd = post_odd_text(agent)
        open_then = leave_open(agent, reviewer)
        handoff = agent.post("/requests", json={"handoff": handoff_with_screenshot()}).json()
        typed = {"decision": "done", "steps": [{"type": "type", "text": "hunter2", "secret": True}]}
        reviewer.post(f"/requests/{handoff['id']}/decision", json=typed).raise_for_status()
        checkpoint = folder / "checkpoint.json"
        checkpoint.write_text(server.hitl("audit", "checkpoint").stdout)
        enough = Event()

        def keep_posting():
            while not enough.wait(0.03):
                agent.post("/requests", json={"tool": "look", "risk": "safe"}).raise_for_status()

        with ThreadPoolExecutor(1) as thread:
            posting = thread.submit(keep_posting)
            try:
                server.hitl("backup", folder / "hitl.backup")
                server.hitl("audit", "verify")
            finally:
                enough.set()
            posting.result()
    finally:
        server.close()
    file = folder / "hitl.backup"
    return SimpleNamespace(
        server=server, file=file, checkpoint=checkpoint, action=action, odd=odd, open_then=open_then
    )


def test_the_file_is_private_and_holds_nothing_to_sign_in_with(original):
    assert stat.S_IMODE(original.file.stat().st_mode) == 0o600
    text = gzip.decompress(original.file.read_bytes()).decode()
    key = (original.server.data_dir / "secret_key").read_text()
    assert '"reviews.screenshot"' in text and '"mfa.authenticator"' in text
    for secret in (
        key,
        "sessions.session",
        "socialaccount",
        "reviews.secrettext",
        "hunter2",
        *original.server.tokens.values(),
    ):
        assert secret not in text


def test_a_backup_taken_while_serving_moves_to_postgresql_and_back_with_its_text_exact(
    original, blank, tmp_path
):
    with Postgres() as postgres:
        elsewhere = {"HITL_SECRET_KEY": "another key", "HITL_BASE_URL": original.server.url}
        moved = Server(tmp_path, HITL_DATABASE_URL=postgres.url, **elsewhere)
        assert "no notice can go to: pager." in moved.hitl("restore", "--move", original.file).stdout
        moved.hitl("backup", tmp_path / "again")
        assert lines(tmp_path / "again")[1:] == lines(original.file)[1:]

        moved.tokens = dict(original.server.tokens)
        try:
            path = f"/requests/{original.action['id']}"
            moved.start().api("reviewer").post(
                f"{path}/decision", json={"decision": "approve"}
            ).raise_for_status()
            approved = moved.api("agent").get(path)
            assert AWKWARD in approved.content
            assert claim(moved.api("agent"), original.open_then["approved"]).is_success
            assert moved.api("agent").post("/requests", json=in_the_run("granted")).json()["proceed"]
            assert approved.json()["created_at"] == original.action["created_at"]
            assert moved.api("newcomer").post("/requests", json={"tool": "look"}).status_code == 201
            assert read_again(moved.api("agent"), original.odd) == original.odd
            copied = post_odd_text(moved.api("newcomer"))
            assert read_again(moved.api("newcomer"), copied) == copied
        finally:
            moved.close()
        assert "agrees with" in moved.hitl("audit", "verify", "--checkpoint", original.checkpoint).stdout
        moved.hitl("backup", tmp_path / "from-postgresql")

    back = on_sqlite(tmp_path / "back", blank)
    back.hitl("restore", tmp_path / "from-postgresql")
    assert "intact" in back.hitl("audit", "verify").stdout  # which holds each row's text to its entry


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_restore_ends_what_may_have_been_used_since(original, blank, tmp_path, is_cut_short):
    restored, ids = Server(tmp_path, like=blank), original.open_then
    restored.tokens = dict(original.server.tokens)
    if is_cut_short:
        restored.shell(DIE_ONCE_LOADED.format(file=str(original.file)))
    else:
        said = restored.hitl("restore", original.file).stdout
        assert "were ended" in said
        assert f"since {lines(original.file)[0]['made_at']}" in said and "revoked work again" in said
    with closing(restored.start()):
        agent, reviewer = restored.api("agent"), restored.api("reviewer")
        for name in ("approved", "granted", "automatic"):
            refusal = claim(agent, ids[name]).json()
            assert (refusal["code"], "backup" in refusal["detail"]) == ("already_claimed", True)
            assert "Check whether it ran" in agent.get(f"/requests/{ids[name]}").json()["message"]
        assert claim(agent, ids["claimed"]).is_success  # its own run may repeat the claim, as ever
        again = [agent.post("/requests", json=in_the_run(name)).json() for name in ("granted", "refused")]
        assert [each["status"] for each in again] == ["pending", "blocked"]

        waiting = f"/requests/{ids['waiting']}"
        assert "may have run" in restored.signed_in("reviewer").get(waiting).text
        reviewer.post(f"{waiting}/decision", json={"decision": "approve"}).raise_for_status()
        assert "agrees with" in restored.hitl("audit", "verify", "--checkpoint", original.checkpoint).stdout
        assert claim(agent, ids["waiting"]).is_success  # that command's start has ended nothing more

        entries = reviewer.get("/audit", params={"session": "run", "limit": 500}).json()["items"]
    by_restore = {(each["type"], each["request"]) for each in entries if each["actor"]["name"] == "restore"}
    marked = {("request.restored", ids[name]) for name in ("waiting", "approved", "granted")}
    assert by_restore == marked | {("grant.ended", ids["granted"])}


def test_a_bad_file_is_refused_and_leaves_room_for_a_good_one(original, blank, tmp_path):
    whole, items = original.file.read_bytes(), lines(original.file)
    (tmp_path / "cut").write_bytes(whole[:-200])
    (tmp_path / "flipped").write_bytes(whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:])
    last_row = max(place for place, item in enumerate(items, 1) if isinstance(item, list))
    fresh = Server(tmp_path, like=blank)
    for path, complaint in (
        (tmp_path / "cut", "damaged or cut short"),
        (tmp_path / "flipped", "damaged or cut short"),
        (write(tmp_path / "doubled", [*items[:last_row], *items[last_row - 1 :]]), "is damaged ("),
    ):
        refusal = fresh.hitl("restore", path, check=False)
        assert (refusal.returncode, complaint in refusal.stderr) == (1, True), refusal.stderr
    fresh.hitl("restore", original.file)
    assert "not empty" in fresh.hitl("restore", original.file, check=False).stderr


def test_a_newer_or_foreign_file_is_refused_before_the_database_is_touched(original, tmp_path):
    header, *body = lines(original.file)
    header["migrations"].append(["reviews", "9999_from_the_future"])
    with pytest.raises(CommandError, match="newer release"):
        call_command("restore", write(tmp_path / "newer", [header, *body]))
    with pytest.raises(CommandError, match="not made by `hitl backup`"):
        call_command("restore", original.checkpoint)


def test_a_backup_from_before_a_migration_is_migrated(original, blank, tmp_path):
    header, *body = lines(original.file)
    header["migrations"].remove(["audit", "0002_append_only"])
    fresh = Server(tmp_path, like=blank)
    fresh.hitl("restore", write(tmp_path / "older", [header, *body]))
    assert "[ ]" not in fresh.hitl("showmigrations").stdout
    assert "intact" in fresh.hitl("audit", "verify").stdout


def test_a_backup_replaces_an_earlier_one_and_nothing_else(original, tmp_path):
    earlier = write(tmp_path / "earlier", lines(original.file)[:1])
    original.server.hitl("backup", earlier)
    assert lines(earlier)[-1] == {"end": True}
    database = original.server.data_dir / "db.sqlite3"
    assert "is not a backup" in original.server.hitl("backup", database, check=False).stderr
    assert list(tmp_path.iterdir()) == [earlier]
