import pickle
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit, TransformReward

from afterdraw import rl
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


def test_a_reset_in_mid_episode_does_not_escape_the_draw():
    env = SemiSupervised(gymnasium.make("CartPole-v1"), rate=1)
    env.reset(), env.reset(), env.step(0), env.step(1), env.reset(), env.reset()
    (label,) = env.labels()
    assert (label.episode.actions, label.episode.terminated) == ([0, 1], False)
    assert (label.weight, env.feedback().tolist(), env.cost) == (1, [1, 1], 1001)


def learned_cartpole():
    env = SemiSupervised(gymnasium.make("CartPole-v1"))
    features = rl.general_features(env.observation_space, env.action_space)
    estimator = rl.RewardEstimator(features)
    ask = rl.either(rl.OnDoubt(estimator, 1), rl.OnChange(features))
    return rl.LearnedReward(env, estimator, ask)


def test_a_learned_reward_learns_under_an_outer_time_limit():
    env = TimeLimit(learned_cartpole(), 3)
    assert [step[1] for step in play(env)[1:]] == [0, 0, 0]
    assert [step[1] for step in play(env)[1:]] == pytest.approx([1, 1, 1], abs=0.01)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_gymnasium_can_check_and_remake_the_wrappers():
    check_env(SemiSupervised(gymnasium.make("CartPole-v1")), skip_render_check=True)
    assert isinstance(gymnasium.make(learned_cartpole().spec), rl.LearnedReward)
    env = gymnasium.make(SemiSupervised(gymnasium.make("CartPole-v1"), rate=1, price=7).spec)
    play(env)
    assert env.cost == 8


def test_a_step_that_fails_is_no_part_of_the_episode():
    env = SemiSupervised(gymnasium.make("FrozenLake-v1", max_episode_steps=1))
    env.reset()
    with pytest.raises(KeyError):
        env.step(17)
    env.step(0)
    assert (env.episode.actions, env.feedback().tolist(), env.episodes) == ([0], [0], 1)


def test_a_reward_may_be_an_array_of_one_and_a_kept_key_may_stand_alone():
    lake = TransformReward(gymnasium.make("FrozenLake-v1"), lambda _: np.array([2.0]))
    env = SemiSupervised(lake, keep_info="prob")
    assert list(play(env)[1][4]) == ["prob"]
    assert set(env.feedback()) == {2}


@pytest.mark.parametrize("copy", [deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_as_the_original_does(copy):
    def go_on(env, agent, search):
        rewards = [step[1] for _ in range(2) for step in play(env)[1:]]
        return rewards, env.env.cost, [agent.act(0) for _ in range(30)], search.act(np.ones(1))

    box = gymnasium.spaces.Box(-1, 1, (1,))
    parts = learned_cartpole(), rl.QLearner(5, explore=1, seed=0), rl.CEM(box, box, seed=0)
    twins = copy(parts)
    assert go_on(*parts) == go_on(*twins)


@pytest.mark.parametrize(
    ("mistake", "cure"),
    [
        (lambda env: SemiSupervised(env, 0.02), "rate=0.02"),
        (lambda env: rl.play(TimeLimit(SemiSupervised(env), 3), lambda _: 0), "inside it"),
        (lambda env: rl.QLearner(env.action_space), "action_space.n"),
        (lambda env: rl.CEM(env.observation_space, env.action_space), "Box"),
        (lambda env: rl.RewardEstimator(len, noise=0), "above 0"),
    ],
)
def test_a_mistake_is_told_its_cure(mistake, cure):
    with pytest.raises((TypeError, ValueError), match=cure):
        mistake(gymnasium.make("CartPole-v1"))
