import os
import re
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import pytest

from tests.support.server import ROOT, Server

pytestmark = pytest.mark.skipif("HITL_TEST_DATABASE_URL" in os.environ, reason="about the embedded mode")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_first_start_makes_a_private_key_offers_a_link_and_stops_cleanly(tmp_path, how):
    server = Server(tmp_path).start()
    try:
        link = re.search(r"one-time link: (\S+)", server.output)[1]
        assert "password" in httpx.get(link, trust_env=False).text
        for private in ("secret_key", "db.sqlite3"):
            assert (server.data_dir / private).stat().st_mode & 0o777 == 0o600
        assert server.stop(how) == 0
        assert len(server.output.splitlines()) == 2
        assert set(tmp_path.iterdir()) == {server.data_dir, server.log}  # nothing lands in the current folder
    finally:
        server.close()


@pytest.mark.parametrize(
    ("settings", "mend"),
    [
        ({"HITL_DATA_DIR": "/dev/null/data"}, "Set HITL_DATA_DIR"),
        ({"HITL_RATE_LIMIT": "lots"}, "whole number"),
        ({"HITL_BASE_URL": "example.com"}, "https://"),
        ({"HITL_DATABASE_URL": "postgres://app:hunter22@127.0.0.1/hitl"}, "HITL_SECRET_KEY"),
        ({"HITL_DATABASE_URL": "mysql://app:hunter22@127.0.0.1/hitl", "HITL_SECRET_KEY": "k"}, "postgres://"),
    ],
)
def test_a_bad_setting_gives_one_line_with_the_mend(tmp_path, settings, mend):
    stopped = Server(tmp_path, **settings).hitl("serve", check=False)
    [line] = stopped.stderr.splitlines()
    assert stopped.returncode == 1 and mend in line and "hunter22" not in line


def test_an_argument_that_is_not_utf_8_gives_one_line(tmp_path):
    [line] = Server(tmp_path).hitl("destination", "remove", "caf\udce9", check=False).stderr.splitlines()
    assert "not UTF-8" in line


def test_a_taken_port_gives_one_line_with_the_mend(server):
    [line] = server.hitl("serve", "--port", server.port, check=False).stderr.splitlines()
    assert "another --port" in line


def test_the_wheel_runs_from_any_folder_with_its_templates_and_static_files(tmp_path, monkeypatch):
    def run(*command):
        subprocess.run(list(map(str, command)), check=True, capture_output=True)

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python, [wheel] = tmp_path / "env/bin/python", tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel)
    # Lends it the dependencies, but not the checkout: .pth files in a folder added this way are not read.
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    Path(packages, "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setattr(Server, "command", [str(tmp_path / "env/bin/hitl")])
    monkeypatch.delenv("PYTHONPATH", raising=False)

    server = Server(tmp_path / "elsewhere").start()
    try:
        assert server.shell("import reviews; print(reviews.__file__)").startswith(str(packages))
        assert server.api("bot").post("/requests", json={"tool": "t"}).status_code == 201
        for path in ("/login", "/static/js/strip.js", "/api/v1/docs", "/static/ninja/swagger-ui.css"):
            assert httpx.get(server.url + path, trust_env=False).status_code == 200, path
    finally:
        server.close()
