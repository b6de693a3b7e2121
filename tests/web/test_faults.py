import pytest

from afterdraw.log import intake
from afterdraw.review import queue
from tests.support.api import visit


@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
def test_a_bug_is_logged_without_what_it_quoted(api, stream, monkeypatch, caplog):
    content = "PRIVATE"

    def bug(*_):
        raise ValueError(content)

    monkeypatch.setattr(intake, "read_decision", bug)
    monkeypatch.setattr(queue, "lease_next", bug)
    for client, path in ((stream.learner, "decisions"), (stream.rater, "reviews/next")):
        headers = {"Authorization": f"Bearer {client.token}"}
        response = visit("POST", f"{api.url}{stream.path}/{path}", headers=headers)
        assert (response.status_code, response.json()["status"]) == (500, 500)
        assert content not in response.text
    assert caplog.text.count("Unexpected ValueError") == 2
    assert content not in caplog.text
