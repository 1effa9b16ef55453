import json
import re
import time
from pathlib import Path

import pytest

MEGABYTES = 80
FILL = f"""
from audit.trail import COMMAND_LINE, Event, EventType, append
for _ in range({MEGABYTES}):
    append([Event(EventType("test.noted", "", 1), COMMAND_LINE, {{"text": "x" * 4000}})] * 250)
"""


def resident_megabytes(server):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1000


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="it reads memory use from /proc")
def test_a_large_export_goes_no_faster_than_its_reader_and_arrives_whole(own_server):
    own_server.shell(FILL)
    browser = own_server.signed_in("viewer")
    before = resident_megabytes(own_server)
    with browser.stream("GET", "/audit/export.jsonl?type=test.noted") as download:
        assert download.headers["Content-Disposition"].startswith("attachment")
        lines = download.iter_lines()
        first = json.loads(next(lines))["seq"]
        time.sleep(4)  # the reader stalls; a server that ran ahead would hold the rest in memory
        assert resident_megabytes(own_server) - before < MEGABYTES / 2
        rest = [json.loads(line)["seq"] for line in lines]
    assert rest == list(range(first + 1, first + MEGABYTES * 250))


def test_the_downloaded_csv_begins_with_the_mark_that_excel_needs(server):
    assert server.signed_in("viewer").get("/audit/export.csv").content.startswith('\ufeff"seq"'.encode())
