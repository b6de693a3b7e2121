"""The example on banking77. The browser answers from the published labels, as the rest does."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.api import Api, StreamApi
from tests.support.processes import OWNER_TOKEN, clean_environment

EXAMPLE = Path(__file__).parents[2] / "examples/classify_texts.py"
BY_HAND = 10


@pytest.mark.timeout(1200)
def test_the_classifier_learns_from_a_browser_and_a_simulated_rater(shared, process, new_page):
    train, test = (shared / "data/banking77" / name for name in ("train.csv", "test.csv"))
    with train.open(newline="") as file:
        truth = {" ".join(row["text"].split()): row["category"] for row in csv.DictReader(file)}
    with subprocess.Popen(
        [sys.executable, EXAMPLE, train, test, "--stream=texts", f"--by-hand={BY_HAND}"],
        env=clean_environment(url=process.url, token=OWNER_TOKEN),
        stdout=subprocess.PIPE,
        text=True,
    ) as example:
        try:
            page = new_page(example.stdout.readline().split()[-1])
            for done in range(BY_HAND):
                expect(page.locator("#counts")).to_contain_text(f" {done} done")
                text = page.locator(".content").first.inner_text().replace("NBSP", " ")
                page.keyboard.press("2")
                page.keyboard.press("Tab")
                page.keyboard.type(truth[" ".join(text.split())])
                page.keyboard.press("Control+Enter")
            report = example.stdout.read()
            assert example.wait() == 0
        finally:
            example.kill()
    print(report)
    accuracies = [float(line.split()[-1].rstrip("%")) for line in report.splitlines()[1:]]
    assert accuracies[0] < 55 < 70 < accuracies[-1]
    with Api(process.url) as api:
        labels = StreamApi(api, "texts").feed("labels")
    assert len({label["rater"] for label in labels[:BY_HAND]}) == 1
    assert labels[0]["rater"] != labels[-1]["rater"]
