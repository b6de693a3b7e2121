import json
from ipaddress import ip_address, ip_network

import pytest
from standardwebhooks import Webhook

from afterdraw.problems import Invalid
from afterdraw.training.addresses import refusal
from afterdraw.training.webhooks import resolve
from tests.support.endpoint import endpoint
from tests.support.live import eventually

EVERYTHING = [ip_network("0.0.0.0/0"), ip_network("::/0")]


@pytest.mark.parametrize(
    ("addresses", "by_default", "when_listed"),
    [
        ("8.8.8.8 2606:4700::1 ::ffff:8.8.8.8", True, True),
        (
            "127.0.0.1 10.0.0.1 192.168.1.1 100.64.0.1 ::1 fd00::1 fec0::1 ::ffff:10.0.0.1",
            False,
            True,
        ),
        (
            "169.254.1.1 fe80::1 ::ffff:169.254.1.1 64:ff9b::169.254.1.1 2002:a9fe:101::",
            False,
            False,
        ),
        ("0.0.0.0 :: 224.0.0.1 ff02::1", False, False),
    ],
)
def test_the_address_rule(addresses, by_default, when_listed):
    for address in map(ip_address, addresses.split()):
        allowed = [refusal(address, listed) is None for listed in ([], EVERYTHING)]
        assert (address, allowed) == (address, [by_default, when_listed])


def test_a_name_is_judged_by_where_it_leads():
    with pytest.raises(Invalid, match="AFTERDRAW_WEBHOOK_NETWORKS"):
        resolve("http://localhost/hook", [ip_network("10.0.0.0/8")])


def test_retries_keep_their_id_and_order_and_follow_no_redirect(stream, clock, cleanup):
    hook, elsewhere = (cleanup.enter_context(endpoint()) for _ in "12")
    hook.replies += [(307, {"Location": elsewhere.url}), (503, {"Retry-After": "600"}), (410, {})]
    verifier = Webhook(stream.owner.ok("POST", "/webhooks", {"url": hook.url})["secret"])

    def state(failures):
        def look():
            (row,) = stream.owner.ok("GET", "/webhooks")["webhooks"]
            return row["failures"] == failures and row

        return eventually(look)

    stream.record("first")
    stream.rate()
    assert state(1)["last_error"] == "It answered 307."
    stream.record("second")
    stream.rate()
    clock.advance(1)
    assert state(2)["lag"] == 2
    clock.advance(600)
    assert state(3)["disabled"]
    assert stream.owner.post("/webhooks/2/retry").status_code == 404
    stream.owner.ok("POST", "/webhooks/1/retry")
    eventually(lambda: state(0)["lag"] == 0)
    clock.advance(25 * 3600)
    eventually(lambda: len(hook.received) == 6)

    messages = [verifier.verify(body, headers) for headers, body in hook.received]
    assert [[row["input"] for row in m["data"]["labels"]] for m in messages[:5]] == [
        ["first"]
    ] * 4 + [["second"]]
    assert len({(headers["webhook-id"], body) for headers, body in hook.received[:4]}) == 1
    assert (messages[5]["type"], messages[5]["data"]["kind"]) == ("alarm.raised", "silence")
    assert elsewhere.received == []
    assert "whsec" not in json.dumps(stream.owner.ok("GET", "/webhooks"))
