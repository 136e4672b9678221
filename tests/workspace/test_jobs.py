import time
from threading import Event

from mdv_dash.backend import progress
from mdv_dash.backend.errors import TableError
from mdv_dash.workspace.jobs import Job, Jobs


def test_jobs_beyond_the_limit_queue_in_order_and_can_be_cancelled():
    jobs, started, ran = Jobs(at_once=1), Event(), []

    def endless():
        with progress.stage(0.5, 1, "Working"):
            started.set()
            while True:
                progress.report(0.5)

    first = jobs.submit("first", endless)
    second, third = (jobs.submit(name, lambda name=name: ran.append(name)) for name in ("second", "third"))
    assert started.wait(30)
    assert [jobs.place_in_queue(job) for job in (first, second, third)] == [0, 1, 2]
    assert first.label == "Working"
    second.cancel()
    assert second.ended.is_set()
    assert jobs.place_in_queue(third) == 1
    first.cancel()
    assert third.ended.wait(30)
    assert ran == ["third"]
    assert (first.cancelled, first.error, third.fraction) == (True, "", 1)


def test_a_fault_reaches_neither_the_user_nor_the_log_with_its_text(caplog):
    jobs, cell = Jobs(at_once=1), "patient " + "4711"

    def refuse():
        raise TableError("Too few rows.")

    refused, faulty = jobs.submit("", refuse), jobs.submit("", lambda: float(cell))
    assert faulty.ended.wait(30)
    assert refused.error == "Too few rows."
    assert faulty.error.startswith("Something went wrong")
    assert "ValueError" in caplog.text
    assert cell not in caplog.text + faulty.error


def test_the_time_left_follows_the_pace_so_far(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 130.0)
    assert Job("", started=100.0, fraction=0.25).seconds_left == 90
    assert Job("", started=129.0, fraction=0.25).seconds_left is None
    assert Job("").seconds_left is None
