"""Semi-supervised reinforcement learning. It needs the extra `rl`."""

from afterdraw.rl.episodes import Episode, Label
from afterdraw.rl.estimator import Features, RewardEstimator
from afterdraw.rl.wrapper import NoFeedback, SemiSupervised

__all__ = ["Episode", "Features", "Label", "NoFeedback", "RewardEstimator", "SemiSupervised"]
