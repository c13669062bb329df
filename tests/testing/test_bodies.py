"""Forms, text bodies and outcomes that are functions, offline."""

from decimal import Decimal

import pytest

from stepwell.testing import Failure, InvalidTest, load_tests

BOOKING = """
tasks:
  - id: book
    action:
      type: fetch
      url: http://carrier.invalid
      form: {to: {name: "Ng & Žák"}, kg: 1.50, tag: [a, b], note: null}
      response_format: xml
      result_schema: {properties: {to: {type: string}, price: {items: {type: number}}}}
    on_error: [{code: [http.503], retry: {attempts: 1}}]
    switch: end
output: "$: outputs.book"
"""
ASKING = """
tasks:
  - id: ask
    action: {type: external, input: {n: 2}, result_schema: {type: integer}}
    switch: end
output: "$: outputs.ask"
"""
XML = "<r><to>Žák</to><price>4.10</price></r>"


@pytest.mark.parametrize(
    "outcome",
    [
        {"text": XML},
        {"text": XML, "headers": {"Content-Type": "text/xml; charset=utf-16"}},
        {"text": f'<?xml version="1.0" encoding="windows-1250"?>{XML}'},
    ],
)
def test_text_passes_through_the_real_parsing(load, outcome):
    result = load(BOOKING).run("p", outcomes={"book": outcome})
    assert result.output == {"to": "Žák", "price": [Decimal("4.10")]}


@pytest.mark.parametrize("format_", ["xml", "json"])
def test_text_may_be_malformed(load, format_):
    processes = load(BOOKING.replace("xml", format_))
    assert processes.run("p", outcomes={"book": {"text": "<r>"}}).error_code == "output.parse"


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize(
    ("outcome", "said"),
    [
        ({"text": 1}, "book.text: must be a string"),
        ({"text": "", "result": 1}, "book.text: cannot stand beside result"),
        ({"text": "", "error": "pre.error"}, "book.text: cannot stand beside error"),
        ({"result": {"to": "Ng"}}, "give the body as `text`"),
        ({"text": "Ž", "headers": {"content-type": "a/b;charset=ascii"}}, "cannot be written"),
        ({"text": object()}, "book.text"),
    ],
)
def test_a_wrong_outcome_is_refused(load, outcome, said, as_function):
    with pytest.raises(InvalidTest, match=said):
        load(BOOKING).run("p", outcomes={"book": (lambda _: outcome) if as_function else outcome})


def test_a_function_answers_from_the_request(load):
    def carrier(request):
        return {"text": f"<r><price>{request.form['kg']}</price></r>"}

    result = load(BOOKING).run("p", outcomes={"book": [{"status": 503}, carrier]})
    assert result.output == {"price": [Decimal("1.50")]}
    fields = {"kg": "1.50", "tag": ["a", "b"], "to[name]": "Ng & Žák"}
    assert [request.form for request in result.requests["book"]] == [fields, fields]


def test_a_function_can_answer_an_external_task(load):
    result = load(ASKING).run("p", outcomes={"ask": lambda asked: {"result": asked.body["n"] * 3}})
    assert result.output == 6 and result.requests["ask"][0].form is None


def test_a_function_that_returns_nothing_is_a_mistake(load):
    with pytest.raises(InvalidTest, match=r"outcomes\.ask: the function returned None"):
        load(ASKING).run("p", outcomes={"ask": lambda _: None})


def test_a_file_can_expect_a_form(load, tmp_path):
    def run(form):
        file = tmp_path / "p.test.yaml"
        given = "name: t, process: p, outcomes: {book: {text: <r/>}}"
        expect = f"expect: {{requests: {{book: {{form: {form}}}}}}}"
        file.write_text(f"definitions: [p.yaml]\ntests: [{{{given}, {expect}}}]")
        (case,) = load_tests(file)
        return case.run()

    load(BOOKING)
    assert run('{kg: 1.50, tag: [a, b], to: {name: "Ng & Žák"}}').status == "completed"
    with pytest.raises(Failure, match=r'(?s)requests\.book\.form.*\+ +"to\[name\]": "Ng & Žák"'):
        run("{kg: 1.50, tag: [a, b]}")
    with pytest.raises(InvalidTest, match="form: must be an object"):
        run("kg=1")
