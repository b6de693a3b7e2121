"""How much cheaper than labelling everything is it to reach a fixed return?

An arm is a method, a kind of labels and a set of features. In one table all model-free arms have
the same agent, but for the tuned baseline. Every setting was chosen on seeds 0-20.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from afterdraw import rl
from afterdraw.experiments.benchmarks import Benchmark, Pendulum, SlipperyGrid, Taxi
from afterdraw.experiments.harness import Arm, Experiment, Outcome, Row


class Labels(NamedTuple):
    rate: float = 0
    """Of random labels."""
    doubt: float | None = None
    """The threshold for asking."""
    gap: int = 0
    per_step: bool = True


@dataclass(frozen=True)
class Setup:
    benchmark: Callable[[], Benchmark]
    agent: Mapping[str, float]
    tuned: Mapping[str, float]
    """The agent's best settings when every episode is labelled, from a search."""
    planner: Mapping[str, float]
    steps: int
    """A run fails this long after its first label."""
    planner_steps: int
    labels: Mapping[str, tuple[Labels, Labels]]
    """Of each kind: with hand-picked features, and with general ones."""


def _scores(rate: float = 0, doubt: float | None = None, gap: int = 0) -> Labels:
    return Labels(rate, doubt, gap, per_step=False)


SETUPS = {
    "Pendulum": Setup(
        Pendulum,
        agent={},
        tuned={"population": 20, "elite": 0.25, "floor": 3},
        planner={"degree": 4, "population": 100},
        steps=300_000,
        planner_steps=16_000,
        labels={
            "random": (Labels(0.005), Labels(0.01)),
            "active": (Labels(doubt=50), Labels(doubt=10)),
            "random scores": (_scores(0.02), _scores(0.05)),
            "active scores": (_scores(doubt=30), _scores(doubt=30, gap=3)),
        },
    ),
    "Taxi": Setup(
        Taxi,
        agent={"boredom": 1},
        tuned={"step": 1, "discount": 1, "explore": 0.7, "boredom": 100, "initial": -30},
        planner={"initial": 20},
        steps=150_000,
        planner_steps=50_000,
        labels={
            "random": (Labels(0.005), Labels(0.01)),
            "active": (Labels(doubt=5), Labels(doubt=5, gap=50)),
            "random scores": (_scores(0.02), _scores(0.02)),
            "active scores": (_scores(doubt=8), _scores(doubt=3, gap=5)),
        },
    ),
    "Slippery grid": Setup(
        SlipperyGrid,
        agent={"boredom": 1},
        tuned={"step": 0.5, "discount": 0.8, "explore": 0.7, "boredom": 5, "initial": -5},
        planner={},
        steps=100_000,
        planner_steps=50_000,
        labels={
            "random": (Labels(0.005), Labels(0.01)),
            "active": (Labels(doubt=5), Labels(doubt=10)),
            "random scores": (_scores(0.02), _scores(0.1)),
            "active scores": (_scores(doubt=8), _scores(doubt=2, gap=5)),
        },
    ),
}

METHODS: dict[str, Callable[[Any, rl.RewardEstimator], rl.Method]] = {
    "ignore unlabelled": lambda agent, _: rl.IgnoreUnlabelled(agent),
    "return estimate": rl.ReturnEstimate,
    "1/p corrected": rl.Corrected,
    "semi-supervised": rl.ReturnEstimate,
    "Bellman updates": lambda agent, _: rl.BellmanUpdates(agent),
    "step estimate": rl.StepEstimate,
    "model-based": rl.ModelBased,
}
ESTIMATING = (
    ("return estimate", "random scores"),
    ("1/p corrected", "random scores"),
    ("semi-supervised", "random scores"),
    ("step estimate", "random"),
    ("step estimate", "active"),
    ("step estimate", "active scores"),
    ("model-based", "random"),
    ("model-based", "active"),
    ("model-based", "active scores"),
)
"""The arms that have an estimator, and so run with both sets of features."""
BASELINES = {
    "vs all": "label all",
    "vs tuned": "label all, tuned",
    "vs model": "label all, model-based",
}
PLOTTED = {
    *BASELINES.values(),
    "ignore unlabelled, random",
    "return estimate, random scores",
    "Bellman updates, random",
    "step estimate, random",
    "step estimate, active",
    "step estimate, active scores",
    "model-based, active",
}


def _agent(world: Any, setup: Setup, plans: bool, seed: int) -> Any:
    settings: dict[str, Any] = {**(setup.planner if plans else setup.agent), "seed": seed}
    if isinstance(world, Pendulum):
        search: Any = rl.CEMPlanner if plans else rl.CEM
        return search(world.observation_space, world.action_space, world.terms, **settings)
    return (rl.TabularPlanner if plans else rl.QLearner)(world.action_space.n, **settings)


def _estimator(world: Benchmark, name: str, general: bool) -> rl.RewardEstimator:
    kind = rl.SemiSupervisedEstimator if name == "semi-supervised" else rl.RewardEstimator
    spaces = world.observation_space, world.action_space
    return kind(rl.general_features(*spaces) if general else world.features)


def reach(setup: Setup, name: str, labels: Labels, seed: int, general: bool = False) -> Outcome:
    """Train until the evaluator finds the target. It looks each time the episodes grow by 1/8."""
    world, plans = setup.benchmark(), name == "model-based"
    # The ignoring baseline learns nothing between labels, so those episodes are only counted.
    rate, each = (1, 1 / labels.rate) if name == "ignore unlabelled" else (labels.rate, 1)
    env = rl.SemiSupervised(world, rate=rate, per_step=labels.per_step, seed=seed)
    estimator = _estimator(world, name, general)
    method = METHODS[name](_agent(world, setup, plans, seed + 2 * 10**9), estimator)
    ask = rl.OnDoubt(estimator, labels.doubt, gap=labels.gap) if labels.doubt else None

    env.reset(seed=seed)
    while not env.labelled:
        rl.train(env, method, 1, ask)
    deadline = world.steps + (setup.planner_steps if plans else setup.steps)
    curve = []
    while True:
        cost, worth = env.cost + (each - 1) * env.episodes, world.evaluate(method.agent)
        curve.append((cost, worth))
        if (reached := worth >= world.target) or world.steps >= deadline:
            break
        rl.train(env, method, 1 + env.episodes // 8, ask)
    spent = {"episodes": float(each * env.episodes), "labels": float(env.labelled)}
    return Outcome({"reached": reached, **spent, "cost": cost if reached else math.inf}, curve)


def _does_not_apply(seed: int) -> Outcome:
    return Outcome({})


def _unplotted(arm: Arm, seed: int) -> Outcome:
    return Outcome(arm(seed).figures)


def _arms(setup: Setup) -> dict[str, Arm]:
    ignore, everything, few = "ignore unlabelled", Labels(rate=1), Labels(rate=0.01)
    arms: dict[str, Arm] = {
        "label all": partial(reach, setup, ignore, everything),
        "label all, tuned": partial(reach, replace(setup, agent=setup.tuned), ignore, everything),
        "label all, model-based": partial(reach, setup, "model-based", everything),
        "ignore unlabelled, random": partial(reach, setup, ignore, few),
    }
    for general in False, True:
        for name, kind in ESTIMATING:
            arm = partial(reach, setup, name, setup.labels[kind][general], general=general)
            arms[f"{name}, {kind}{', general' if general else ''}"] = arm
    if setup.benchmark is Pendulum:
        arms["Bellman updates (no state recurs)"] = _does_not_apply
    else:
        arms["Bellman updates, random"] = partial(reach, setup, "Bellman updates", few)
    return {
        name: arm if name in PLOTTED else partial(_unplotted, arm) for name, arm in arms.items()
    }


def _add_ratios(rows: Mapping[str, Row]) -> None:
    for row in rows.values():
        if row.get("cost", math.inf) < math.inf:
            row |= {column: rows[arm]["cost"] / row["cost"] for column, arm in BASELINES.items()}


EXPERIMENT = Experiment(
    question="What does a fixed return cost, in episodes + 1000 labels?",
    tables={title: _arms(setup) for title, setup in SETUPS.items()},
    axes=("episodes + 1000 labels", "true return"),
    log_x=True,
    derive=_add_ratios,
)
