"""Schemathesis, against a real server and its own description."""

import json
import subprocess

import pytest

from tests.support.api import Api
from tests.support.processes import OWNER_TOKEN, ServerProcess, clean_environment, free_port

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
CHECKS += ",response_schema_conformance,response_headers_conformance"
LEARNERS = r"^POST .*}/(decisions|samples|strings|requests)"
NEW_WEBHOOK = r"^POST .*/webhooks$"


@pytest.mark.timeout(1200)
def test_no_500_and_no_reply_outside_the_schema(database_url, tmp_path, pytestconfig, cleanup):
    nowhere = f"http://127.0.0.1:{free_port()}/"
    settings = {
        "database_url": database_url,
        "beacon_url": nowhere,
        "webhook_networks": "127.0.0.1",
    }
    server = cleanup.enter_context(ServerProcess(tmp_path / "data", **settings))
    api = cleanup.enter_context(Api(server.url))
    stream = api.stream(options={"a": 1}, string_bits=4, requests_per_day=5, gamma=1)
    stream.learner.ok("POST", "/samples", {"input": 1, "weights": {"a": 1}})
    stream.record(*({"id": n} for n in range(20)))
    stream.rate()
    stream.record(*range(20))

    # No invented address may reach the server, which would look it up.
    schema = api.get("/openapi.json").json()
    schema["components"]["schemas"]["NewWebhook"]["properties"]["url"] = {"const": nowhere}
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    (tmp_path / "schemathesis.toml").write_text('[parameters]\nstream = "s"\n"query.wait" = 0\n')
    for token, *options in (
        (stream.learner.token, "--include-name-regex", LEARNERS),
        (OWNER_TOKEN, "--exclude-name-regex", f"{LEARNERS}|{NEW_WEBHOOK}"),
        (OWNER_TOKEN, "--include-name-regex", NEW_WEBHOOK, "--mode=positive"),
    ):
        command = ["schemathesis", "run", "schema.json", "--url", server.url, "--checks", CHECKS]
        command += ["--seed=0", f"--max-examples={pytestconfig.getoption('--examples')}"]
        command += ["--phases=coverage,fuzzing", "--suppress-health-check=all"]
        command += ["-H", f"Authorization: Bearer {token}", *options]
        result = subprocess.run(
            command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True
        )
        print(result.stdout[-400:])
        assert result.returncode == 0, result.stdout + result.stderr
    assert "Unexpected" not in server.errors.read_text()
