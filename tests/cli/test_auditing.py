import shutil

from tests.support.api import Api
from tests.support.processes import ServerProcess


def test_a_witness_catches_a_rewritten_log_and_so_does_verify(afterdraw, tmp_path):
    server = ServerProcess(tmp_path / "data")
    with server, Api(server.url) as api:
        stream = api.stream()
        stream.record(1)
        stream.rate()
        auditor = {"url": server.url, "token": stream.client("auditor").token}
        key = f"--key {stream.info['verifier_key']}"
        witness, verify = f"witness s seen {key} --once", f"verify log.jsonl {key}"
        afterdraw(witness, **auditor)
        server.stop()
        shutil.copytree(tmp_path / "data", tmp_path / "backup")
        server.start()
        stream.record("embarrassing")
        stream.rate()
        (tmp_path / "receipt").write_text(stream.learner.post("/decisions/batch", []).text)
        (tmp_path / "note").write_text(stream.owner.get("/checkpoint").text)
        afterdraw(witness, **auditor)
        afterdraw("log s log.jsonl", **auditor)
        printed = afterdraw(f"{verify} --checkpoint seen --checkpoint note")
        assert "All 10 checks pass" in printed
        assert "from 100% to 100%" in printed

        whole = (tmp_path / "log.jsonl").read_bytes()
        (tmp_path / "log.jsonl").write_bytes(whole[:-400])
        (line,) = afterdraw(verify, succeeds=False).splitlines()
        assert line.startswith("Check 1 (format) failed at line")

        server.stop()
        server.data = tmp_path / "backup"
        server.start()
        stream.record("harmless")
        stream.rate()
        assert "forked" in afterdraw(witness, succeeds=False, **auditor)
        assert (tmp_path / "seen.conflict").exists()
        afterdraw("log s log.jsonl", **auditor)
    assert "Check 4" in afterdraw(f"{verify} --checkpoint receipt", succeeds=False)
    (tmp_path / "empty").touch()
    assert "holds no checkpoint" in afterdraw(f"{verify} --checkpoint empty", succeeds=False)
    assert "pass a checkpoint kept earlier" in afterdraw(verify)
    assert "Check 4 (earlier checkpoints)" in afterdraw(
        f"{verify} --checkpoint seen", succeeds=False
    )
