"""Each method learns, on Gymnasium's own environments, from labels on time or late."""

import gymnasium
import numpy as np
import pytest

from afterdraw import rl
from afterdraw.experiments.benchmarks import Pendulum, SlipperyGrid
from afterdraw.rl.overseers import LocalOverseer


class Late(LocalOverseer):
    """Holds labels back, and hands them over every 25 episodes, newest first."""

    seen = 0

    def see(self, episode, rewards):
        self.seen += 1
        super().see(episode, rewards)

    def collect(self, wait):
        return [] if self.seen % 25 else super().collect(wait)[::-1]


class Recorder(rl.QLearner):
    def __init__(self):
        super().__init__(4, explore=1, seed=0)
        self.returns = []

    def learn(self, episode, rewards):
        self.returns.append(rewards.sum())


class OneStep(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 1.0, True, False, {}


def learner():
    return rl.QLearner(4, boredom=1, seed=0)


METHODS = {
    "return": lambda features: rl.ReturnEstimate(learner(), rl.RewardEstimator(features)),
    "corrected": lambda features: rl.Corrected(learner(), rl.RewardEstimator(features)),
    "semi": lambda features: rl.ReturnEstimate(learner(), rl.SemiSupervisedEstimator(features)),
    "bellman": lambda features: rl.BellmanUpdates(learner()),
    "step": lambda features: rl.StepEstimate(learner(), rl.RewardEstimator(features)),
    "model": lambda features: rl.ModelBased(
        rl.TabularPlanner(4, seed=0), rl.RewardEstimator(features)
    ),
}


def return_after_few_labels(make, overseer):
    world = SlipperyGrid()
    env, method = rl.SemiSupervised(world, overseer(0.03, True, 0)), make(world.features)
    rl.train(env, method, 500, seed=0)
    assert env.labelled < 25
    return world.evaluate(method.agent)


@pytest.mark.parametrize("overseer", [LocalOverseer, Late])
@pytest.mark.parametrize("name", METHODS)
def test_a_method_learns_from_labels_on_time_or_late(name, overseer):
    assert return_after_few_labels(METHODS[name], overseer) > -20  # The best is -9.3.


def test_the_same_labels_are_too_few_without_the_unlabelled_episodes():
    assert return_after_few_labels(lambda _: rl.IgnoreUnlabelled(learner()), LocalOverseer) < -50


@pytest.mark.parametrize("per_step", [True, False])
@pytest.mark.parametrize("overseer", [LocalOverseer, Late])
def test_the_correction_undoes_a_lying_proxy(overseer, per_step):
    env, agent = rl.SemiSupervised(OneStep(), overseer(0.5, per_step, 0)), Recorder()
    rl.train(env, rl.Corrected(agent, lambda episode: np.array([4.0])), 5000)
    assert np.mean(agent.returns) == pytest.approx(1, abs=0.15)


def test_a_requested_label_corrects_nothing():
    env, agent = rl.SemiSupervised(OneStep()), Recorder()
    rl.train(env, rl.Corrected(agent, lambda episode: np.array([4.0])), 3, lambda episode: True)
    assert (agent.returns, env.labelled) == ([4, 4, 4], 3)


def test_bellman_updates_refuse_one_score():
    env = rl.SemiSupervised(OneStep(), rate=1, per_step=False)
    with pytest.raises(ValueError, match="each step"):
        rl.train(env, rl.BellmanUpdates(learner()), 1)


def test_cem_credits_a_late_label_to_the_policy_that_earned_it():
    class Aim(OneStep):
        observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

        def reset(self, *, seed=None, options=None):
            return np.zeros(1), {}

        def step(self, action):
            return np.zeros(1), -abs(action[0] - 0.5), True, False, {}

    env = rl.SemiSupervised(Aim(), Late(1, True, 0))
    agent = rl.CEM(env.observation_space, env.action_space, floor=0.01, seed=0)
    rl.train(env, rl.IgnoreUnlabelled(agent), 600)
    assert agent.best(np.zeros(1)) == pytest.approx(0.5, abs=0.02)


def test_a_planner_swings_up_gymnasiums_pendulum_from_general_features():
    env = rl.SemiSupervised(gymnasium.make("Pendulum-v1"))
    spaces = env.observation_space, env.action_space
    estimator = rl.RewardEstimator(rl.general_features(*spaces))
    agent = rl.CEMPlanner(*spaces, Pendulum.terms, degree=4, population=100, seed=0)
    rl.train(env, rl.ModelBased(agent, estimator), 20, rl.OnDoubt(estimator, 10), seed=0)
    assert env.labelled <= 4
    assert Pendulum().evaluate(agent) > -250  # Hanging still is under -1,000.


class Nested(gymnasium.Env):
    """Action 1 pays."""

    action_space = gymnasium.spaces.Discrete(2)
    observation_space = gymnasium.spaces.Dict(
        parts=gymnasium.spaces.Tuple([gymnasium.spaces.MultiBinary(2)])
    )

    def reset(self, *, seed=None, options=None):
        return {"parts": (np.ones(2, np.int8),)}, {}

    def step(self, action):
        return self.reset()[0], float(action == 1), True, False, {}


@pytest.mark.parametrize(
    "make",
    [
        lambda _: rl.BellmanUpdates(rl.QLearner(2, explore=1, seed=0)),
        lambda estimator: rl.ModelBased(rl.TabularPlanner(2, seed=0), estimator),
    ],
)
def test_tables_take_nested_observations_and_features_may_be_lists(make):
    env = rl.SemiSupervised(Nested(), rate=1)
    method = make(rl.RewardEstimator(lambda episode: [[a] for a in episode.actions]))
    rl.train(env, method, 20)
    assert method.agent.best({"parts": (np.ones(2, int),)}) == 1


def test_policy_search_passes_over_an_episode_that_it_did_not_play():
    env = rl.SemiSupervised(gymnasium.make("MountainCarContinuous-v0", max_episode_steps=2), rate=1)
    agent = rl.CEM(env.observation_space, env.action_space, population=2, seed=0)
    rl.play(env, agent.best)
    rl.train(env, rl.IgnoreUnlabelled(agent), 1)
    assert agent.best(np.ones(2)) == 0
    rl.train(env, rl.BellmanUpdates(agent), 1)
    assert agent.best(np.ones(2)) != 0


def test_a_proxy_gives_a_reward_for_each_step_in_any_sequence():
    env, agent = rl.SemiSupervised(OneStep()), Recorder()
    rl.train(env, rl.Corrected(agent, lambda episode: [4]), 1)
    assert agent.returns == [4]
    with pytest.raises(ValueError, match="one reward a step"):
        rl.train(env, rl.Corrected(agent, lambda episode: 4), 1)
