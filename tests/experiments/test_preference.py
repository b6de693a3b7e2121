from afterdraw.experiments.preference import EXPERIMENT

STRONG, FAINT = EXPERIMENT.tables.values()


def test_a_few_labels_trade_score_for_what_the_rater_likes():
    score, learned, blind = (
        STRONG[arm](0).figures
        for arm in ("The score", "Estimator: score, ghost", "Estimator: score, cell")
    )
    assert learned["labels"] < 50
    assert learned["rater's return"] > max(score["rater's return"], blind["rater's return"]) + 3
    assert learned["game's score"] < score["game's score"]


def test_the_score_wins_when_the_taste_is_lost_in_noise():
    score, learned = (FAINT[arm](0).figures for arm in ("The score", "Estimator: score, ghost"))
    assert score["rater's return"] > learned["rater's return"]
