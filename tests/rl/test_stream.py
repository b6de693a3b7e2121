import gc
import json
from copy import deepcopy
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import TransformObservation

from afterdraw.client.encoding import to_json
from afterdraw.rl import CEM, IgnoreUnlabelled, NoFeedback, Rating, SemiSupervised, train
from afterdraw.rl.records import read_episode, write_episode
from tests.rl.test_wrapper import play
from tests.support.episodes import connect
from tests.support.live import eventually

PER_STEP = Rating(-17, 0, per_step=True)


def pendulum_rewards(episode):
    cos, sin, speed = np.array(episode.observations[:-1]).T
    return -(np.arctan2(sin, cos) ** 2 + 0.1 * speed**2 + 0.001 * np.ravel(episode.actions) ** 2)


@pytest.mark.parametrize("rating", [PER_STEP, Rating(-3400, 0)], ids=["marks", "score"])
def test_feedback_comes_from_a_rater_within_the_budget(api, rating):
    stream = api.stream(rate=1e-8, rubric=rating.rubric, requests_per_day=1)
    overseer, rater = connect(stream, rating, gymnasium.make("Pendulum-v1"), pendulum_rewards)
    env = SemiSupervised(gymnasium.make("Pendulum-v1"), overseer)
    true = [step[1] for step in play(gymnasium.make("Pendulum-v1"))[1:]]
    play(env)
    with pytest.raises(NoFeedback, match="No rater"):
        env.feedback(timeout=0.1)
    with rater:
        rewards = env.feedback()
    assert rewards.sum() == pytest.approx(sum(true), abs=1e-3)
    assert not rating.per_step or rewards == pytest.approx(true, abs=1e-4)
    assert (env.cost, env.labels()[0].weight) == (1001, 0)
    play(env)
    with pytest.raises(NoFeedback, match="budget"):
        env.feedback()
    assert stream.status()["decisions"] == 2


class Everything(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    render_mode = "rgb_array"

    def __init__(self):
        self.action_space = spaces.Tuple([spaces.Discrete(3), spaces.MultiBinary(2)])
        self.observation_space = spaces.Dict(
            picture=spaces.Box(0, 255, (5, 4, 3), np.uint8),
            place=spaces.Box(-1, 1, (2, 2)),
            word=spaces.Text(5),
        )

    def reset(self, seed=None, options=None):
        self.observation_space.seed(seed)
        self.left = 3
        return self.observation_space.sample(), {}

    def step(self, action):
        self.left -= 1
        return self.observation_space.sample(), 12345, not self.left, False, {}

    def render(self):
        return np.full((600, 400, 3), 50 * self.left, np.uint8)


def test_late_labels_bring_back_episodes_that_nobody_kept(api):
    rating = Rating(0, 10)
    stream = api.stream(rubric=rating.rubric)
    stream.record({"output": "another learner's"})
    overseer, rater = connect(stream, rating, Everything(), lambda e: [a[0] for a in e.actions])
    env, twin = SemiSupervised(Everything(), overseer), SemiSupervised(Everything())
    for seed in range(3):
        play(env, seed)
        assert env.labels() == []
    gc.collect()
    stream.drawn()
    assert rater.rate_waiting() == 4
    labels = env.labels()
    assert (len(labels), env.labelled) == (3, 3)
    for seed, label in enumerate(labels):
        play(twin, seed)
        for ours, true in zip(label.episode.observations, twin.episode.observations, strict=True):
            assert data_equivalence(ours, true, exact=True)
        assert label.total == pytest.approx(sum(action[0] for action in twin.episode.actions))
    rewards = eventually(overseer.rewards)
    assert [r.corrected for r in rewards] == pytest.approx([label.total for label in labels])
    assert "12345" not in str([row["output"] for row in stream.feed("decisions")])


def test_policy_search_learns_from_a_label_that_comes_after_its_episode_is_gone(api):
    stream, pendulum = (
        api.stream(rubric=PER_STEP.rubric),
        gymnasium.make("Pendulum-v1", max_episode_steps=3),
    )
    overseer, rater = connect(stream, PER_STEP, pendulum, pendulum_rewards)
    agent = CEM(pendulum.observation_space, pendulum.action_space, population=4, seed=0)
    env, method, upright = SemiSupervised(pendulum, overseer), IgnoreUnlabelled(agent), np.eye(3)[0]
    train(env, method, 5)
    assert agent.best(upright) == 0
    stream.drawn()
    rater.rate_waiting()
    train(env, method, 1)
    assert agent.best(upright) != 0


PICTURE, PLACE = spaces.Box(0, 255, (2, 2, 3), np.uint8), spaces.Box(-1, 1, (2,))


@pytest.mark.parametrize(
    "space",
    [
        spaces.Dict({1: PLACE}),
        spaces.Sequence(PICTURE),
        spaces.Sequence(PLACE, stack=True),
        spaces.OneOf([PLACE, PICTURE]),
        spaces.Graph(PLACE, spaces.Discrete(2)),
    ],
    ids=str,
)
def test_an_observation_of_any_space_survives_the_trip(space):
    env = Everything()
    env.observation_space = space
    play(hidden := SemiSupervised(env))
    row = json.loads(to_json(write_episode(env, hidden.episode, [None] * 4)))
    assert data_equivalence(read_episode(env, row).observations, hidden.episode.observations, True)


def ones(episode):
    return np.ones(len(episode))


def test_a_late_label_keeps_an_infinite_observation(api):
    rating, space = Rating(0, 500), spaces.Box(0, np.inf, (1,))
    stream = api.stream(rubric=rating.rubric)
    far = TransformObservation(Everything(), lambda _: space.high, space)
    overseer, rater = connect(stream, rating, far, ones)
    env = SemiSupervised(far, overseer)
    play(env), play(env), gc.collect()
    stream.drawn()
    rater.rate_waiting()
    assert [label.episode.observations[0][0] for label in env.labels()] == [np.inf] * 2


@pytest.mark.parametrize(
    ("streams", "ours"),
    [(Rating(0, 9), Rating(0, 5)), (Rating(0, 9), PER_STEP), (PER_STEP, Rating(-17, 0))],
)
def test_a_rating_that_is_not_the_streams_is_refused(api, streams, ours):
    stream = api.stream(rubric=streams.rubric)
    env = SemiSupervised(Everything(), connect(stream, ours, Everything(), ones)[0])
    play(env)
    stream.drawn()
    connect(stream, streams, Everything(), ones)[1].rate_waiting()
    with pytest.raises(ValueError, match="rubric is not"):
        env.labels()


def test_a_stream_serves_one_environment(api):
    overseer = connect(api.stream(), Rating(), Everything(), ones)[0]
    play(env := SemiSupervised(Everything(), overseer))
    for other in (SemiSupervised(Everything(), overseer), deepcopy(env)):
        with pytest.raises(ValueError, match="one environment"):
            other.reset()


def test_forked_workers_do_not_share_ids(api, monkeypatch):
    stream, env = api.stream(), Everything()
    overseer = connect(stream, Rating(), env, ones)[0]
    play(hidden := SemiSupervised(env, overseer))
    monkeypatch.setattr("afterdraw.rl.stream.os", SimpleNamespace(getpid=lambda: 0))
    overseer.see(hidden.episode, np.zeros(3))
    assert stream.status()["decisions"] == 2


def test_a_simulated_rater_says_at_once_that_it_has_stopped(api, caplog):
    stream = api.stream()
    overseer, rater = connect(stream, Rating(), Everything(), lambda episode: 1 / 0)
    play(SemiSupervised(Everything(), overseer))
    with pytest.raises(ZeroDivisionError), rater:
        eventually(lambda: "rater has stopped" in caplog.text)
    assert "rater has stopped" in caplog.text
