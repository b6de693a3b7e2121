from afterdraw.experiments import grid
from afterdraw.experiments.effort import EXPERIMENT, PAUSE, STEPS, PauseToSee
from afterdraw.rl import SemiSupervised, play


def test_only_a_pause_shows_the_score_and_it_takes_time():
    env = SemiSupervised(PauseToSee(seed=0, effort=3))
    actions = iter([0, 1, 2, 3] * 3 + [0, PAUSE])
    episode = play(env, lambda _: next(actions), seed=0)
    *hidden, shown = grid.signs(episode)
    assert len(episode) == STEPS - 2
    assert not any(hidden)
    assert shown == env.feedback().sum() > 0


def test_pausing_when_unsure_beats_never_and_always():
    arms = EXPERIMENT.tables["Long pause, few labels"].values()
    never, always, unsure = (arm(1).figures for arm in arms)
    assert never["labels"] == always["labels"] == unsure["labels"] == 10
    assert never["pauses"] == 0 < unsure["pauses"] < always["pauses"] / 10
    assert unsure["at the end"] > never["at the end"] + 1
    assert unsure["return in training"] > 3 * always["return in training"]
