"""The reinforcement learning library, pointed at a test's stream."""

from afterdraw.rl.simulated import SimulatedRater
from afterdraw.rl.stream import Stream


def connect(stream, rating, env, judge, **options):
    """An overseer for the wrapper, and a simulated rater."""
    name, url = stream.name, stream.api.url
    tokens = {"learner": stream.learner.token, "trainer": stream.trainer.token}
    return (
        Stream(name, rating, url=url, **tokens, **options),
        SimulatedRater(name, rating, env, judge, url=url, rater=stream.rater.token),
    )
