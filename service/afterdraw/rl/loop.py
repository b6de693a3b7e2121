"""The training loop."""

from collections.abc import Callable
from typing import Any

from afterdraw.rl.askers import Asker
from afterdraw.rl.episodes import Episode
from afterdraw.rl.methods import Method
from afterdraw.rl.wrapper import SemiSupervised, check_outermost


def play(
    env: SemiSupervised[Any, Any], policy: Callable[[Any], Any], seed: int | None = None
) -> Episode:
    check_outermost(env)
    observation, _ = env.reset(seed=seed)
    terminated = truncated = False
    while not (terminated or truncated):
        observation, _, terminated, truncated, _ = env.step(policy(observation))
    assert env.episode is not None
    return env.episode


def train(
    env: SemiSupervised[Any, Any],
    method: Method,
    episodes: int,
    ask: Asker | None = None,
    *,
    seed: int | None = None,
) -> None:
    """Play and learn. It never waits for a label, and a second call goes on from the first.

    `seed` is for the first reset.
    """
    for number in range(episodes):
        episode = play(env, method.agent.act, None if number else seed)
        method.agent.played(episode)
        if ask and ask(episode):
            env.request()
        method.learn(episode, env.labels())
