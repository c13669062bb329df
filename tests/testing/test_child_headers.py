"""What a child's requests say of the instance that sends them."""

from datetime import timedelta

ALL = "tasks: [{id: all, action: {type: child_list, name: kid, over: [1, 2, 3]}, switch: end}]"
KID = "name: kid\ntasks: [{id: up, action: {type: fetch, url: 'http://a.invalid'}, switch: end}]"


def test_children_call_side_by_side_under_their_own_ids_and_their_roots(load):
    processes = load(f"{ALL}\noutput: '$: instance.id'", KID)
    result = processes.run("p", outcomes={"up": [{"after": "5s"}]})
    sent = [request.headers for request in result.requests["up"]]
    assert result.elapsed == timedelta(seconds=5)
    assert {headers["x-stepwell-root-id"] for headers in sent} == {result.output}
    for name in ("x-stepwell-instance-id", "x-genroc-instance-id"):
        assert len({headers[name] for headers in sent} - {result.output}) == 3
