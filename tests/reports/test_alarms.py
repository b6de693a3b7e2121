"""With a rate of 1 the draws leave nothing to chance."""

import pytest

from afterdraw.reports import monitor
from afterdraw.reports.alarms import open_counts
from afterdraw.reports.monitor import Monitor
from tests.support.api import problem
from tests.support.live import at_once, eventually, halt, make_stream, step

HOUR = 3600


@pytest.fixture
def raised(service, stream):
    """The kinds of the open alarms, after three servers have each had a look."""

    def look():
        at_once(lambda _: Monitor(service.store).look(), range(3))
        alarms = stream.owner.ok("GET", "/alarms")["alarms"]
        return sorted(alarm["kind"] for alarm in alarms if not alarm["acknowledged_at"])

    return look


def traffic(stream, good, bad, proxy=None):
    stream.record(*({"input": i < good, "proxy": proxy} for i in range(good + bad)))
    stream.rate(lambda task: {"good": task["input"]})


def acknowledge(stream):
    alarm = stream.owner.ok("GET", "/alarms")["alarms"][0]
    return stream.owner.ok("POST", f"/alarms/{alarm['id']}/acknowledge")


def test_a_collapse_raises_one_alarm_that_says_when_and_starts_afresh(stream, raised, clock):
    traffic(stream, 57, 1)
    assert raised() == []
    clock.advance(HOUR)
    traffic(stream, 0, 30)
    assert eventually(lambda: stream.owner.ok("GET", "/alarms")["alarms"])  # by the server itself
    assert raised() == ["quality"]
    alarm = acknowledge(stream)
    assert alarm == acknowledge(stream)
    assert alarm["evidence"]["to"] == "2027-01-15T09:00:00.000000Z"
    assert 10 <= alarm["evidence"]["decisions"] <= 30
    assert alarm["evidence"]["mean_label"] < 0.5
    traffic(stream, 30, 0)
    assert raised() == []
    traffic(stream, 0, 40)
    assert raised() == ["quality"]
    problem(stream.owner.post("/alarms/99/acknowledge"), 404)


def test_a_label_that_comes_late_still_counts(stream, raised):
    stream.record(*(i >= 30 for i in range(60)))
    slow = [stream.client("rater") for _ in range(30)]
    for rater in slow:
        rater.ok("POST", "/reviews/next")
    stream.rate()
    assert raised() == []
    for rater in slow:
        stream.rate(lambda task: {"good": False}, rater)
    assert raised() == ["quality"]


def test_a_proxy_alarms_only_when_it_claims_more_than_raters_see(stream, raised):
    stream.owner.ok("PATCH", "", {"alarms": {"tolerance": None}})
    traffic(stream, 0, 30)
    traffic(stream, 0, 30, proxy=0.05)
    assert raised() == []
    traffic(stream, 0, 40, proxy=0.9)
    assert raised() == ["proxy"]
    assert acknowledge(stream)["evidence"]["mean_proxy"] > 0.5

    stream.owner.ok("PATCH", "", {"alarms": {"tolerance": 0.2}})
    assert raised() == []  # a new limit does not judge the past
    assert stream.owner.ok("GET", "")["alarms"]["proxy_gap"] == 0.1


def test_an_old_backlog_and_a_silent_learner(service, stream, raised, clock):
    halt(service.monitor)  # a jump of the clock in mid-look would age a task that is rated by then
    clock.advance(100 * HOUR)
    assert raised() == []
    stream.owner.ok("PATCH", "", {"alarms": {"backlog_hours": 2}})
    stream.record(1)
    clock.advance(2 * HOUR)
    assert raised() == []
    clock.advance(HOUR)
    assert raised() == ["backlog"]
    assert (
        acknowledge(stream)["summary"]
        == "The oldest task has waited 3 hours. Your limit is 2 hours."
    )
    assert raised() == []
    clock.advance(3 * HOUR)
    assert raised() == ["backlog"]
    stream.rate()
    acknowledge(stream)

    for _ in range(2):
        clock.advance(25 * HOUR)
        assert raised() == ["silence"]
        acknowledge(stream)
        clock.advance(100 * HOUR)
        assert raised() == []
        traffic(stream, 1, 0)


def test_many_busy_streams_take_turns_and_none_is_passed_over(service, monkeypatch):
    looked = []
    monkeypatch.setattr(
        monitor, "look_for_change", lambda _, stream, *rest: looked.append(stream.name)
    )
    names, watching = (
        {make_stream(service, f"s{n}").name for n in range(20)},
        monitor.Monitor(service.store),
    )
    watching.look()
    assert len(set(looked)) == 16
    watching.look()
    assert set(looked) == names


def test_a_fault_in_one_stream_does_not_silence_anothers_alarms(service, clock, monkeypatch):
    def look_for_change(store, stream, *rest):
        return 1 / (stream.name != "a")

    monkeypatch.setattr(monitor, "look_for_change", look_for_change)
    for name in "ab":
        step(service, make_stream(service, name), [{}])
    clock.advance(2 * 86_400)
    with pytest.raises(ZeroDivisionError):
        monitor.Monitor(service.store).look()
    assert open_counts(service.store)["b"] == 1
