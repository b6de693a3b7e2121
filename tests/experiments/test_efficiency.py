"""The fast environments are Gymnasium's, and few labels reach the return for less."""

import gymnasium
import numpy as np
import pytest

from afterdraw import rl
from afterdraw.experiments import harness
from afterdraw.experiments.benchmarks import Pendulum, SlipperyGrid, Taxi
from afterdraw.experiments.efficiency import EXPERIMENT

WORLDS = {"Pendulum": Pendulum, "Taxi": Taxi, "Slippery grid": SlipperyGrid}


@pytest.mark.parametrize(("twin", "name"), [(Pendulum, "Pendulum-v1"), (Taxi, "Taxi-v4")])
@pytest.mark.parametrize("seed", range(5))
def test_a_twin_steps_as_gymnasiums(twin, name, seed):
    ours, theirs = twin(), gymnasium.make(name)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert ours.reset(seed=seed)[0] == pytest.approx(theirs.reset(seed=seed)[0], abs=1e-6)
    ours.action_space.seed(seed)
    ended = False
    while not ended:
        action = ours.action_space.sample() * np.int64(1)  # A torque as a double, as CEM gives it.
        got, wanted = (np.hstack(env.step(action)[:4]) for env in (ours, theirs))
        assert got == pytest.approx(wanted, abs=1e-6)
        ended = got[-2:].any()


@pytest.mark.parametrize("name", WORLDS)
def test_the_evaluator_agrees_with_play(name):
    world = WORLDS[name]()
    env, estimator = rl.SemiSupervised(world, rate=1), rl.RewardEstimator(world.features)
    if name == "Pendulum":
        spaces = world.observation_space, world.action_space
        agent = rl.CEMPlanner(*spaces, world.terms, degree=4, population=100, seed=0)
    else:
        agent = rl.TabularPlanner(world.action_space.n, seed=0)
    rl.train(env, rl.ModelBased(agent, estimator), 20 if name == "Pendulum" else 100, seed=0)
    env.labels()
    for _ in range(200):
        rl.play(env, agent.best)
    returns = [label.total for label in env.labels()]
    error = 3 * np.std(returns) / 200**0.5
    assert world.evaluate(agent) == pytest.approx(np.mean(returns), abs=error)


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.timeout(1200)
def test_few_labels_cost_far_less_than_all(name):
    targets = {"step estimate, random": 20, "step estimate, active": 25}
    if name != "Slippery grid":
        targets["step estimate, active scores"] = 20
    names = [arm for arm in EXPERIMENT.tables[name] if arm.startswith(("label all", "ignore"))]
    arms = {
        arm: [
            EXPERIMENT.tables[name][arm](seed) for seed in ([0] if name == "Pendulum" else range(3))
        ]
        for arm in [*names, *targets]
    }
    rows = harness.summary(EXPERIMENT, arms)
    assert rows["ignore unlabelled, random"]["vs all"] == pytest.approx(1001 / 1100)
    for arm, target in targets.items():
        assert rows[arm]["reached"] == len(arms[arm])
        assert rows[arm]["vs all"] > target
