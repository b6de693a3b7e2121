"""Stable-Baselines3's SAC learns Pendulum from the few labels that it asks for.

    pip install stable-baselines3 '.[rl]'
    python examples/learn_with_sb3.py

The agent never sees a true reward. Only the evaluator does, and it is not charged.
"""

import argparse

import gymnasium
from stable_baselines3 import SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from afterdraw.rl import LearnedReward, OnDoubt, RewardEstimator, SemiSupervised, general_features

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("--steps", type=int, default=12_000)
parser.add_argument("--seed", type=int, default=100)
options = parser.parse_args()

env = SemiSupervised(gymnasium.make("Pendulum-v1"))
estimator = RewardEstimator(general_features(env.observation_space, env.action_space))
learned = LearnedReward(env, estimator, OnDoubt(estimator, threshold=20))
agent = SAC(
    "MlpPolicy",
    learned,
    learning_rate=1e-3,
    policy_kwargs={"net_arch": [64, 64]},
    seed=options.seed,
)


def true_return():
    judged = Monitor(gymnasium.make("Pendulum-v1"))
    judged.reset(seed=options.seed)
    return evaluate_policy(agent, judged, n_eval_episodes=50)[0]


print(f"Before: a return of {true_return():.0f}.")
agent.learn(options.steps)
print(f"After: {true_return():.0f}, from {env.episodes} episodes with {env.labelled} labelled.")
