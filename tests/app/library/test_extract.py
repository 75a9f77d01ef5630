"""Filling in a user's JSON Schema from a recording."""

import pytest

from agents.library.field_values import _named_unit, _read_number, _read_text
from domain.errors import BadInput, Conflict
from domain.extraction import MAX_FIELDS, Schema, parse_schema
from tests.support.processes import status_and_code

TEXT = {"type": "string"}


def an_object(**properties):
    return {"type": "object", "properties": properties}


@pytest.fixture
def extract(samples, chat):
    library = samples.library_with(llm_model="careful", llm_base_url=chat.address)
    return lambda **properties: library.extract(samples.fast, an_object(**properties), None)


def test_a_value_comes_in_its_fields_unit_with_its_evidence(extract):
    found = extract(**{"cook/time": an_object(cook_hours={"type": "number", "description": "The cook time"})})
    assert found.data == {"cook/time": {"cook_hours": 0.75}}
    assert found.evidence == {"/cook~1time/cook_hours": ["s10"]}


@pytest.mark.parametrize(
    ("field", "reply", "expected"),
    [
        ({"type": "integer"}, "45 minutes", 45),
        ({"type": "integer"}, "50 minutes", None),
        ({"type": "integer", "maximum": 30}, "45 minutes", None),
        (TEXT, "Forty five minutes.", "Forty five minutes"),
        (TEXT, "A whole afternoon", None),
        ({"enum": ["forty five minutes", "a day"]}, "Forty five minutes", "forty five minutes"),
        ({"enum": ["forty five minutes", "a day"]}, "A day", None),
        ({"type": "array", "items": TEXT}, "forty five minutes; a fortnight", ["forty five minutes"]),
    ],
)
def test_a_value_must_be_in_the_checked_answer_and_fit_the_schema(extract, chat, field, reply, expected):
    chat.always["Value"] = reply
    found = extract(time=field | {"description": "What is the cook time?"})
    assert (found.data["time"], bool(found.evidence)) == (expected, expected is not None)


def test_what_is_not_said_is_null(extract, chat):
    chat.always["Answer"] = "It is not said."
    found = extract(wine=TEXT)
    assert (found.data, found.evidence) == ({"wine": None}, {})


def test_it_needs_a_language_model(samples):
    with pytest.raises(Conflict, match="language model"):
        samples.library.extract(samples.fast, an_object(wine=TEXT), None)


def test_the_usual_ways_to_allow_null_are_accepted():
    schema = an_object(a={"type": ["string", "null"]}, b={"anyOf": [TEXT, {"type": "null"}], "default": None})
    assert [field.type for _, field in parse_schema(schema | {"required": ["a"]}).fields()] == ["string", "string"]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (TEXT, "must be an object"),
        ({"type": "object"}, "needs properties"),
        (an_object(code=TEXT | {"pattern": "^a"}), "properties/code/pattern: this keyword is not supported"),
        (an_object(rows={"type": "array", "items": an_object(a=TEXT)}), "must be strings"),
        (an_object(a=an_object(b=an_object(c=an_object(d=TEXT)))), "levels deep"),
        (an_object(a=an_object(**{f"f{n}": TEXT for n in range(MAX_FIELDS)}), b=TEXT), "at most 25 fields"),
    ],
)
def test_a_schema_beyond_the_limits_is_refused_with_the_reason(schema, message):
    with pytest.raises(BadInput, match=message):
        parse_schema(schema)


def test_the_route_refuses_a_bad_schema(server, captions):
    route = server.upload(captions)
    server.finished(route)
    assert status_and_code(server.http.post(f"{route}/extract", json={"schema": TEXT})) == (422, "invalid_schema")


@pytest.mark.parametrize(
    ("name", "description", "answer", "reply", "expected"),
    [
        ("low", "", "It fell to minus five degrees.", "5 degrees", -5),
        ("balance", "", "The balance is -$40.", "-$40", -40),
        ("share", "", "It is 50%-60%.", "60%", 60),
        ("hours_per_week", "", "They work 40 hours.", "40 hours", 40),
        ("cost_per_hour", "", "It costs 50 dollars.", "50 dollars", 50),
        ("oven_celsius", "", "Bake it at 356 °F.", "356 °F", 180),
        ("speed", "The speed in km/h", "It goes at 10 meters per second.", "10 meters per second", 36),
    ],
)
def test_a_number_keeps_its_sign_and_gets_the_fields_unit(name, description, answer, reply, expected):
    assert _read_number(reply, answer, _named_unit(name, description), "en") == expected


@pytest.mark.parametrize(
    ("field", "answer", "reply", "expected"),
    [
        ({"enum": ["C", "C++", "C#"]}, "It is in C++.", "C++", "C++"),
        (TEXT, "It runs on .NET.", ".NET", ".NET"),
        (TEXT, "It is in May.", "May.", "May"),
        (TEXT, "It was approved.", "not approved", None),
    ],
)
def test_a_text_is_kept_whole(field, answer, reply, expected):
    assert _read_text(reply, Schema.model_validate(field), answer) == expected
