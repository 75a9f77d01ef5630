"""The part of JSON Schema that describes the fields to extract from a recording, and the result."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, ValidationError, model_validator

from domain.errors import BadInput
from domain.report import Model, Notice, Usage

# Each field is one question to the writer.
MAX_FIELDS = 25
MAX_DEPTH = 3
MAX_LIST_ITEMS = 20

Scalar = str | bool | int | float
# These keywords do not limit a value, or hold for any result, so they are accepted and have no effect.
_IGNORED_KEYWORDS = ("$schema", "$id", "$comment", "required", "additionalProperties", "default", "examples")


class Schema(Model):
    """A JSON Schema. A keyword that is not a field here is refused, since the result could not be made to fit it."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    type: Literal["object", "array", "string", "number", "integer", "boolean"]
    title: str = Field("", max_length=200)
    description: str = Field("", max_length=300)
    properties: dict[str, "Schema"] = Field({}, max_length=MAX_FIELDS)
    items: "Schema | None" = None
    enum: list[str] | None = Field(None, min_length=1, max_length=MAX_LIST_ITEMS)
    minimum: float | None = None
    maximum: float | None = None
    max_length: int | None = Field(None, alias="maxLength", ge=1)
    max_items: int | None = Field(None, alias="maxItems", ge=1)

    @model_validator(mode="before")
    @classmethod
    def _simplify(cls, given: Any) -> Any:
        """Any value may be null, so the ways in which a schema allows that are dropped."""
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if key not in _IGNORED_KEYWORDS}
        if isinstance(given.get("anyOf"), list):
            choices = [choice for choice in given["anyOf"] if choice != {"type": "null"}]
            if len(choices) == 1 and isinstance(choices[0], dict):
                del given["anyOf"]
                given = choices[0] | given
        if isinstance(given.get("enum"), list):
            given = {"type": "string"} | given | {"enum": [choice for choice in given["enum"] if choice is not None]}
        if isinstance(given.get("type"), list) and len(types := [own for own in given["type"] if own != "null"]) == 1:
            given["type"] = types[0]
        return given

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.type == "object" and not self.properties:
            raise ValueError("an object needs properties")
        if self.type == "array" and (self.items is None or self.items.type != "string"):
            raise ValueError("the items of an array must be strings")
        if (self.items and self.type != "array") or (self.properties and self.type != "object"):
            raise ValueError("only an array has items, and only an object has properties")
        if self.enum and self.type != "string":
            raise ValueError("only a string can have an enum")
        if any(not 0 < len(name) <= 100 for name in self.properties):
            raise ValueError("the name of a property has 1 to 100 characters")
        return self

    def fields(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Schema"]]:
        """Yield each value that is not an object, with the names that lead to it."""
        if self.type != "object":
            yield path, self
            return
        for name, child in self.properties.items():
            yield from child.fields((*path, name))

    def allows(self, value: Scalar) -> bool:
        """Return whether a value of the right type is within the schema's limits."""
        if isinstance(value, str):
            return self.max_length is None or len(value) <= self.max_length
        is_whole = self.type != "integer" or value == int(value)
        return (
            is_whole
            and (self.minimum is None or value >= self.minimum)
            and (self.maximum is None or value <= self.maximum)
        )


def parse_schema(given: object) -> Schema:
    """Read a user's schema. Raise BadInput, with the place of the fault, if it is not within the limits."""
    try:
        schema = Schema.model_validate(given)
    except ValidationError as error:
        cause = error.errors()[0]
        place = "/".join(str(step)[:100] for step in cause["loc"][: 4 * MAX_DEPTH]) or "schema"
        problem = "this keyword is not supported" if cause["type"] == "extra_forbidden" else cause["msg"]
        raise BadInput("invalid_schema", f"{place}: {problem.removeprefix('Value error, ')}.") from None
    paths = [path for path, _ in schema.fields()]
    if schema.type != "object" or len(paths) > MAX_FIELDS or max(map(len, paths)) > MAX_DEPTH:
        message = f"The schema must be an object with at most {MAX_FIELDS} fields, at most {MAX_DEPTH} levels deep."
        raise BadInput("invalid_schema", message)
    return schema


def json_pointer(path: tuple[str, ...]) -> str:
    """Return the pointer of RFC 6901 for these names."""
    return "".join("/" + name.replace("~", "~0").replace("/", "~1") for name in path)


class Extraction(Model):
    data: dict[str, JsonValue] = Field(
        description="It has the schema's shape. What the recording does not say is null."
    )
    evidence: dict[str, list[str]] = Field(
        description="Maps the JSON pointer of each value that is not null to ids of the report's sentences and frames."
    )
    warnings: list[Notice]
    usage: Usage
