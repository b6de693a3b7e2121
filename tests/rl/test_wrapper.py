import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics

from afterdraw.rl import NoFeedback, SemiSupervised


def play(env, seed=0):
    steps = [env.reset(seed=seed)]
    env.action_space.seed(seed)
    while len(steps) == 1 or not any(steps[-1][2:4]):
        steps.append(env.step(env.action_space.sample()))
    return steps


@pytest.mark.parametrize("name", ["Pendulum-v1", "FrozenLake-v1", "Blackjack-v1", "CartPole-v1"])
def test_rewards_are_hidden_until_asked_for_and_charged_once(name):
    true = [step[1] for step in play(gymnasium.make(name))[1:]]
    env = SemiSupervised(RecordEpisodeStatistics(gymnasium.make(name)))
    with pytest.raises(NoFeedback):
        env.feedback()
    play(env, seed=1)
    steps = play(env)[1:]
    assert [(step[1], step[4]) for step in steps] == [(0, {})] * len(true)
    assert (env.cost, env.labels()) == (2, [])
    env.reset()  # as vector environments do at once
    assert env.feedback().tolist() == env.feedback().tolist() == true
    assert env.cost == 1002
    (label,) = env.labels()
    assert (label.episode, label.weight, label.total) == (env.episode, 0, pytest.approx(sum(true)))


def test_random_labels_come_at_the_rate_and_a_request_for_one_adds_no_charge():
    env = SemiSupervised(gymnasium.make("Blackjack-v1"), rate=0.25, price=10, seed=0)
    for seed in range(2000):
        play(env, seed)
    labels = env.labels()
    assert 400 < len(labels) < 600
    assert {label.weight for label in labels} == {4}
    assert env.cost == 2000 + 10 * len(labels)

    env = SemiSupervised(gymnasium.make("Blackjack-v1"), rate=1)
    play(env)
    env.request(), env.feedback()
    assert (env.labelled, len(env.labels())) == (1, 1)


def test_one_score_hides_the_steps():
    env = SemiSupervised(gymnasium.make("CartPole-v1"), per_step=False)
    count = len(play(env)) - 1
    assert env.feedback().tolist() == [0] * (count - 1) + [count]
    assert env.labels()[0].rewards is None


def test_an_episode_keeps_what_the_environment_writes_over():
    class InPlace(gymnasium.ObservationWrapper):
        shared = np.zeros(4, np.float32)

        def observation(self, observation):
            self.shared[:] = observation
            return self.shared

    env = SemiSupervised(InPlace(gymnasium.make("CartPole-v1")))
    play(env)
    assert len(np.unique(env.episode.observations, axis=0)) == len(env.episode) + 1
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_the_draw_does_not_follow_an_environment_with_the_same_seed():
    class Lucky(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(1)

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            return 0, {}

        def step(self, action):
            return 0, self.np_random.random(), True, False, {}

    env = SemiSupervised(Lucky(), rate=0.1, seed=0)
    for number in range(2000):
        env.reset(seed=None if number else 0), env.step(0)
    assert np.mean([label.total for label in env.labels()]) > 0.35
