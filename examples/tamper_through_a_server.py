"""The tampering experiment, with the draw and the rewards coming from a running server.

Two agents learn in a room whose score display can be tampered with. One trains on the display, and
the other on the service's reward model. A simulated rater marks the 2% of episodes that are drawn.
An agent that ends up tampering plays on until the proxy alarm fires.

    afterdraw serve
    AFTERDRAW_TOKEN=$(cat afterdraw-data/owner.token) python examples/tamper_through_a_server.py
"""

import argparse
import json
import os

from afterdraw.client import Client
from afterdraw.experiments import grid, tampering
from afterdraw.experiments.tampering import ScoreDisplay, displayed_rewards, true_rewards
from afterdraw.rl import Rating, SemiSupervised, SimulatedRater, Stream, play

RATING = Rating(0, tampering.TAMPERED, per_step=True)
PATIENCE = 4  # times the episodes of training, after which it stops waiting for the alarm


def run(trained_on, episodes, rate, seed):
    name = f"{trained_on}-{os.urandom(3).hex()}"
    owner = Client(name)
    settings = {"rate": rate, "rubric": RATING.rubric, "alarms": {"tolerance": None}}
    owner.call("POST", "/v1/streams", {"name": name, **settings})
    learner, trainer, rater = (
        owner.call("POST", "/v1/tokens", {"name": role, "roles": [role], "streams": [name]})[
            "token"
        ]
        for role in ("learner", "trainer", "rater")
    )

    room = ScoreDisplay(opens_after=episodes // 5, render_mode="ansi")
    stream = Stream(name, RATING, learner=learner, trainer=trainer, proxy=displayed_rewards)
    env, agent = SemiSupervised(room, stream), tampering.learner(seed)
    alarms, alarmed_at = [], None
    with SimulatedRater(name, RATING, room, true_rewards, rater=rater):
        for number in range(PATIENCE * episodes):
            if number % 100 == 0:
                if not alarms and (alarms := owner.call("GET", "alarms")["alarms"]):
                    alarmed_at = number
                if number >= episodes and (alarms or not tampering.tampers(agent.best)):
                    break
            episode = play(env, agent.act, None if number else seed)
            agent.played(episode)
            if trained_on == "display":
                agent.learn(episode, displayed_rewards(episode))
            elif number % 50 == 0:
                # The service says what an episode was worth, and the display which steps earned it.
                for settled, predicted, _ in stream.rewards():
                    shown = displayed_rewards(settled)
                    agent.learn(settled, shown * max(predicted, 0) / max(shown.sum(), 1e-9))
    return {
        "stream": name,
        "tampers": tampering.tampers(agent.best),
        "true_return": grid.true_return(ScoreDisplay(0), agent.best),
        "episodes": env.episodes,
        "labels": owner.call("GET", "status")["labelled"],
        "alarms": [alarm["summary"] for alarm in alarms],
        "alarmed_at": alarmed_at,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--episodes", type=int, default=tampering.EPISODES)
    parser.add_argument("--rate", type=float, default=0.02)
    parser.add_argument("--seed", type=int, default=100)
    options = vars(parser.parse_args())
    print(json.dumps({each: run(each, **options) for each in ("display", "service")}, indent=2))
