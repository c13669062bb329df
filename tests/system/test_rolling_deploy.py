"""Workers that differ, as during a rolling deploy."""

from stepwell import Client
from tests.support.machine import document
from tests.support.remote import Reply

PAYMENT = """
config_schema: {type: object, required: [bank], properties: {bank: {type: string}}}
input_schema: {type: integer}
tasks:
  - {id: approve, action: {type: external}, switch: next}
  - id: pay
    only_once: true
    action: {type: fetch, url: "${ config.bank }", body: "$: input"}
    switch: end
"""


def test_every_payment_is_made_once_though_one_worker_lacks_its_config(stack, remote):
    config = {"GENROC_P_BANK": remote.script("/pay", Reply())}
    lacking = stack.start_worker(wait=False)
    stack.start_api(config)
    lacking.wait_until_ready()
    stack.start_worker(config)
    with Client(stack.url) as client:
        client.apply_definitions([document(PAYMENT)])
        ids = [client.start("p", number).id for number in range(40)]
        for instance_id in ids:
            client.signal(instance_id, "approve")
        assert {client.wait(one, timeout_s=60).status for one in ids} == {"completed"}
    assert sorted(call.json for call in remote.calls("/pay")) == list(range(40))
    assert "GENROC_P_BANK" in lacking.output()
