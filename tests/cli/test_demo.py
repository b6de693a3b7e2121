import re

import pytest


@pytest.mark.timeout(1200)
def test_the_learner_improves_and_the_change_sets_off_the_alarm(afterdraw):
    printed = afterdraw("demo --port 0 --decisions 9000", database_url="postgresql://never-used")
    assert "/signin/" in printed
    before, after = printed.split("The images turn white on black")
    for part in (before, after):
        accuracies = [int(percent) for percent in re.findall(r"\d +(\d+)%", part)]
        assert accuracies[0] < 75 < accuracies[-1]
    assert "Alarm (quality)" in after
