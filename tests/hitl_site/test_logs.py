from tests.support.server import Server

FAILING = """
import logging
for attempt in range(3):
    try:
        raise ConnectionError("redis://:hunter22@host")
    except ConnectionError:
        logging.getLogger("broker").exception("Attempt %s at redis://:hunter22@host failed", attempt)
"""


def test_the_log_masks_secrets_and_traces_a_repeated_error_once(tmp_path, original):
    log = Server(tmp_path, like=original).hitl("shell", "--no-imports", "-c", FAILING).stderr
    assert log.count("Traceback") == 1 and "hunter22" not in log
    assert "Attempt 2 at redis://:[masked:1]@host failed (ConnectionError again)" in log
