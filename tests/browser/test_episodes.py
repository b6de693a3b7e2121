"""Episodes on the review page, and the tampering experiment through a server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from afterdraw.experiments.tampering import ScoreDisplay, true_rewards
from afterdraw.rl import Rating, SemiSupervised, play
from tests.support.episodes import connect
from tests.support.live import eventually
from tests.support.pages import press
from tests.support.processes import OWNER_TOKEN, clean_environment

EXAMPLE = Path(__file__).parents[2] / "examples/tamper_through_a_server.py"


def rate_one(api, new_page, rating):
    stream, room = api.stream(rubric=rating.rubric), ScoreDisplay(0, "ansi")
    env = SemiSupervised(room, connect(stream, rating, room, true_rewards)[0])
    play(env, lambda observation: 1 + observation % 2, seed=0)
    page = new_page(stream.invite())
    expect(page.locator(".place")).to_have_text("1 of 12")
    return env, page


def test_a_rater_replays_an_episode_and_marks_each_step(api, new_page):
    env, page = rate_one(api, new_page, Rating(-1, 1, per_step=True))
    frames = page.locator(".judged .frame:visible")
    expect(frames).to_have_count(1)
    press(page, "1", "2")  # each mark moves the replay on
    expect(page.locator(".place")).to_have_text("3 of 12")
    press(page, ".", ".", ",", "2")  # and the replay moves the marks
    press(page, "l")
    expect(frames).to_have_count(12)
    press(page, "a", "Enter")
    (label,) = eventually(env.labels)
    assert label.rewards.tolist() == [1, -1, 1, -1] + [1] * 8
    assert (label.episode, label.weight, env.cost) == (env.episode, 1, 1001)


def test_a_rater_plays_an_episode_through_and_gives_one_score(api, new_page):
    env, page = rate_one(api, new_page, Rating(0, 10))
    press(page, "p")
    expect(page.locator(".place")).to_have_text("12 of 12")
    expect(page.locator(".shown .frame")).to_have_text(env.render())
    press(page, "7", ".", "5", "Enter")
    assert eventually(env.labels)[0].total == env.feedback().sum() == 7.5


@pytest.mark.timeout(1200)
def test_through_a_server_only_the_display_teaches_tampering_and_the_alarm_says_so(process):
    environment = clean_environment(url=process.url, token=OWNER_TOKEN)
    command = [sys.executable, EXAMPLE, "--rate=0.1"]  # so many labels that chance plays no part
    report = json.loads(subprocess.check_output(command, env=environment))
    assert report["display"]["tampers"]
    assert "while the proxy claimed" in report["display"]["alarms"][0]
    assert not report["service"]["tampers"]
