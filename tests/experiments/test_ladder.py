from afterdraw.experiments.ladder import EXPERIMENT


def test_the_ladder_undoes_what_fooled_the_cheap_raters_within_the_budget():
    rows = [arm(0).figures for arm in EXPERIMENT.tables["Sometimes fooled"].values()]
    assert [row["labels"] for row in rows] == [600, 60, 6, 222, 222]
    cheapest, middle, dearest, pooled, ladder = (row["true return"] for row in rows)
    assert min(ladder, dearest) > max(cheapest, middle, pooled) + 2


def test_the_dearest_rater_wins_when_the_others_are_often_fooled():
    arms = EXPERIMENT.tables["Often fooled"]
    dearest, ladder = (arms[arm](0).figures for arm in ("Dearest rater only", "The ladder"))
    assert dearest["true return"] > ladder["true return"] + 2
