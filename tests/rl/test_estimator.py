"""Estimators, their features, the askers that watch them, and the wrapper that hands them on."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from afterdraw import rl


def features(episode):
    return np.array(episode.observations[:-1])


def episode_of(*rows):
    return rl.Episode([*rows, rows[-1]], [0] * len(rows), terminated=False)


def label_of(episode, weights, per_step=True):
    rewards = features(episode) @ weights
    return rl.Label(episode, rewards.sum(), rewards if per_step else None, 1)


@pytest.mark.parametrize("per_step", [True, False])
def test_labels_of_either_kind_find_the_weights(per_step):
    rng, estimator = np.random.default_rng(0), rl.RewardEstimator(features)
    for _ in range(6):
        estimator.fit(label_of(episode_of(*rng.normal(size=(9, 3))), [1, -2, 3], per_step))
    assert estimator.weights == pytest.approx([1, -2, 3], abs=0.01)


def test_unlabelled_episodes_help_where_the_reward_follows_their_main_direction():
    rng, main = np.random.default_rng(0), np.ones(30) / 30**0.5
    episodes = [episode_of(rng.normal() * 3 * main + rng.normal(size=30)) for _ in range(300)]
    errors = []
    for estimator in rl.RewardEstimator(features), rl.SemiSupervisedEstimator(features):
        for episode in episodes:
            estimator.update(episode, [])
        estimator.update(episodes[0], [label_of(episode, main) for episode in episodes[:5]])
        errors.append(np.linalg.norm(estimator.weights - main))
    assert errors[1] < 0.7 * errors[0]


def test_features_of_the_wrong_shape_are_named():
    with pytest.raises(ValueError, match="one row a step"):
        rl.RewardEstimator(lambda episode: np.ones(3)).rewards(episode_of([1]))


def test_doubt_asks_for_what_is_new_and_waits_for_the_answer():
    estimator = rl.RewardEstimator(features)
    ask, old, new = rl.OnDoubt(estimator, 1, patience=3), episode_of([1, 0]), episode_of([0, 1])
    assert [ask(old) for _ in range(5)] == [True, False, False, False, True]
    estimator.fit(label_of(old, [1, 1]))
    assert [ask(old), ask(new)] == [False, True]


def test_a_change_of_context_is_asked_about_and_learned():
    rng, estimator = np.random.default_rng(0), rl.RewardEstimator(lambda e: features(e)[:, :1])
    ask = rl.either(rl.OnDoubt(estimator, 1), rl.OnChange(features, burst=2, then=estimator.forget))
    asked = []
    for number in range(200):
        changed = number >= 100
        episode = episode_of([1, rng.normal(2 * changed, 0.1)])
        if ask(episode):
            asked.append(number)
            estimator.fit(label_of(episode, [-1 if changed else 1, 0]))
    assert asked == [0, 100, 101]
    assert estimator.weights == pytest.approx([-1], abs=0.01)


@pytest.mark.parametrize(
    ("name", "error"),
    [("Taxi-v4", 0.1), ("CartPole-v1", 0.01), ("Pendulum-v1", 0.5)],
)
def test_learned_reward_follows_the_hidden_one(name, error):
    hidden, twin = rl.SemiSupervised(gymnasium.make(name)), gymnasium.make(name)
    general = rl.general_features(hidden.observation_space, hidden.action_space)
    env = rl.LearnedReward(hidden, rl.RewardEstimator(general), lambda _: hidden.episodes <= 5)
    env.action_space.seed(0)
    pairs = []
    for seed in range(10):
        env.reset(seed=seed), twin.reset(seed=seed)
        ended = False
        while not ended:
            action = env.action_space.sample()
            _, reward, *ends, _ = env.step(action)
            pairs.append((reward, twin.step(action)[1]))
            ended = any(ends)
    learned, true = np.transpose(pairs[len(pairs) // 2 :])
    assert np.abs(learned - true).mean() < error
    assert hidden.labelled == 5


def test_learned_reward_gives_nothing_before_a_label_and_then_asks():
    hidden = rl.SemiSupervised(gymnasium.make("CartPole-v1", max_episode_steps=3))
    estimator = rl.RewardEstimator(lambda episode: np.ones((len(episode), 1)))
    env = rl.LearnedReward(hidden, estimator, rl.OnDoubt(estimator, 1))
    rewards = []
    for seed in range(2):
        env.reset(seed=seed)
        rewards += [round(env.step(0)[1], 2) for _ in range(3)]
    assert (rewards, hidden.labelled) == ([0, 0, 1, 1, 1, 1], 1)


def test_general_features_take_spaces_of_several_parts():
    env = rl.SemiSupervised(gymnasium.make("Blackjack-v1"))
    episode = rl.play(env, lambda observation: 0, seed=0)
    (row,) = rl.general_features(env.observation_space, env.action_space)(episode)
    assert row.sum() == 6  # The end, a constant, the observation's three parts, and the action.


def test_general_features_refuse_images():
    with pytest.raises(ValueError, match="features of your own"):
        rl.general_features(spaces.Box(0, 255, (210, 160, 3)), spaces.Discrete(4))


@pytest.mark.parametrize("kind", [rl.RewardEstimator, rl.SemiSupervisedEstimator])
def test_neither_an_early_forget_nor_a_nan_spoils_an_estimator(kind):
    estimator, episode = kind(features), episode_of([1.0, 0.0], [0.0, 1.0])
    estimator.forget()
    with pytest.raises(ValueError, match="not finite"):
        estimator.fit(label_of(episode, [np.nan, 0]))
    estimator.update(episode, [label_of(episode, [2, 3])])
    assert estimator.weights == pytest.approx([2, 3], abs=0.01)
