from afterdraw.experiments.context import EXPERIMENT

ACTIVE, MIXED = "Active: on doubt and change", "Mixed: active and 0.5% random"


def test_asking_on_a_change_beats_random_labels_and_a_frozen_estimator():
    arms = EXPERIMENT.tables["New values, and a lamp"]
    active = arms[ACTIVE](0).figures
    assert active["labels"] < 25
    for rival in ("Frozen", "Random, at active's cost"):
        assert active["return in training"] > arms[rival](0).figures["return in training"] + 0.5


def test_only_random_labels_find_a_change_that_has_no_sign():
    arms = EXPERIMENT.tables["New values, and no sign"]
    active, mixed = (arms[arm](1).figures["at the end"] for arm in (ACTIVE, MIXED))
    assert mixed > active + 2
