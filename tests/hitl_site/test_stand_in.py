from types import SimpleNamespace

from hitl_site import stand_in
from reviews.delivery import sending
from reviews.search import indexing
from tests.support.server import until


def test_a_sender_that_fails_while_the_workers_are_away_is_logged(monkeypatch, caplog):
    def fail(destination_id):
        raise RuntimeError(f"destination {destination_id} broke")

    monkeypatch.setattr(stand_in, "itertools", SimpleNamespace(count=lambda: [1]))  # one round
    monkeypatch.setattr(stand_in, "time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setattr(stand_in.Heartbeat, "is_within", lambda seconds: False)
    monkeypatch.setattr(stand_in.clock_steps, "follow", lambda: None)
    monkeypatch.setattr(stand_in.tasks, "meet_deadlines", lambda: None)
    monkeypatch.setattr(indexing, "work_in_background", lambda: None)
    monkeypatch.setattr(sending, "due_destinations", lambda: [7])
    monkeypatch.setattr(sending, "drain", fail)
    stand_in.start()
    until(lambda: "destination 7 broke" in caplog.text, seconds=10, what="the error in the log")
