"""Semi-supervised reinforcement learning. It needs the extra `rl`."""

from importlib.util import find_spec

if not (find_spec("gymnasium") and find_spec("PIL")):
    raise ImportError("afterdraw.rl needs the extra `rl`. In a clone: pip install '.[rl]'")

from afterdraw.rl.agents import Agent, Planner
from afterdraw.rl.askers import Asker, OnChange, OnDoubt, either
from afterdraw.rl.cem import CEM
from afterdraw.rl.episodes import Episode, Label
from afterdraw.rl.estimator import Features, RewardEstimator, SemiSupervisedEstimator
from afterdraw.rl.features import general_features
from afterdraw.rl.learned import LearnedReward
from afterdraw.rl.loop import play, train
from afterdraw.rl.methods import (
    BellmanUpdates,
    Corrected,
    IgnoreUnlabelled,
    Method,
    ModelBased,
    Proxy,
    ReturnEstimate,
    StepEstimate,
)
from afterdraw.rl.planners import CEMPlanner, TabularPlanner
from afterdraw.rl.qlearning import QLearner
from afterdraw.rl.rating import Rating
from afterdraw.rl.simulated import SimulatedRater
from afterdraw.rl.stream import Stream
from afterdraw.rl.wrapper import NoFeedback, SemiSupervised

__all__ = [
    "CEM",
    "Agent",
    "Asker",
    "BellmanUpdates",
    "CEMPlanner",
    "Corrected",
    "Episode",
    "Features",
    "IgnoreUnlabelled",
    "Label",
    "LearnedReward",
    "Method",
    "ModelBased",
    "NoFeedback",
    "OnChange",
    "OnDoubt",
    "Planner",
    "Proxy",
    "QLearner",
    "Rating",
    "ReturnEstimate",
    "RewardEstimator",
    "SemiSupervised",
    "SemiSupervisedEstimator",
    "SimulatedRater",
    "StepEstimate",
    "Stream",
    "TabularPlanner",
    "either",
    "general_features",
    "play",
    "train",
]
