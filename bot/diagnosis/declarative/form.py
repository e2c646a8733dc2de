"""What a playbook's file may say. docs/writing-playbooks.md describes it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    StringConstraints,
    model_validator,
)

from bot.diagnosis.declarative.expressions import Expression, Mistake, Template
from bot.model.findings import Severity
from bot.model.plans import Risk
from bot.settings.values import Duration


def _expression(value: Any) -> Expression:
    if isinstance(value, dict | list) or value is None:
        raise Mistake("expected a CEL expression; put it in quotes if it holds `: ` or begins with a bracket")
    return Expression(str(value).lower() if isinstance(value, bool) else str(value))


def _condition(value: Any) -> Expression:
    expression = _expression(value)
    if not expression.may_be_boolean:
        raise Mistake(f"`{expression.source}` is not true or false")
    return expression


def _template(value: Any) -> Template:
    if isinstance(value, dict | list) or value is None:
        raise Mistake("expected text; put it in quotes if it holds `: `")
    return Template(str(value))


def _templated(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _templated(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_templated(item) for item in value]
    return Template(value) if isinstance(value, str) and "${" in value else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Id = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=60)]
Cel = Annotated[Expression, PlainValidator(_expression)]
Condition = Annotated[Expression, PlainValidator(_condition)]
Text = Annotated[Template, PlainValidator(_template)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Value = Annotated[Any, PlainValidator(_templated)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)


class Typed(Part):
    api_version: str = Field(alias="apiVersion", pattern=r"^([a-z0-9.-]+/)?v[a-z0-9]+$")
    kind: str = Field(pattern=r"^[A-Z][A-Za-z0-9]*$")


class Watch(Typed):
    resource: str | None = Field(default=None, pattern=r"^[a-z0-9]+$")
    namespaced: bool = True


class Blame(Typed):
    name: Text
    namespace: Text | None = None


class StepForm(Part):
    patch: dict[Annotated[str, StringConstraints(pattern=r"^(/[^/*]+)+$")], Value] | None = Field(
        default=None, min_length=1
    )
    create: dict[str, Value] | None = None
    verb: Literal["delete", "evict"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_word(cls, value: Any) -> Any:
        word = (
            next(iter(value))
            if isinstance(value, dict) and len(value) == 1 and not any(value.values())
            else value
        )
        if word in ("delete", "evict"):
            return {"verb": word}
        if (
            not isinstance(value, dict)
            or len(value) != 1
            or not value.keys() <= {"patch", "create"}
            or not any(value.values())
        ):
            raise Mistake("a step is one of `delete`, `evict`, `patch: {/path: value}` and `create: {…}`")
        return value


class FixForm(Part):
    id: Id
    title: Text
    about: str = ""
    when: Condition | None = None
    risk: Risk = "low"
    notes: Texts = []
    if_ineffective: Text | None = None
    steps: list[StepForm] = Field(min_length=1)

    @model_validator(mode="after")
    def _nothing_after_removal(self) -> Self:
        if any(step.verb for step in self.steps[:-1]):
            raise Mistake("`delete` or `evict` must be the last step")
        return self


class PlaybookForm(Part):
    code: Id
    about: str = ""
    watch: Watch
    when: Condition
    since: Cel | None = None
    hold: Duration = timedelta(minutes=5)
    clear: Duration = timedelta(minutes=5)
    severity: Severity = "warning"
    depth: int = Field(default=50, ge=0, le=100)
    title: Text | None = None
    summary: Text
    evidence: Texts = []
    advice: Text | None = None
    no_fix: Text | None = None
    blame: Annotated[list[Blame], BeforeValidator(_listed)] = []
    fixes: list[FixForm] = []


def known_keys() -> list[str]:
    parts = (Watch, Blame, FixForm, PlaybookForm)
    return [field.alias or name for part in parts for name, field in part.model_fields.items()]


def expressions_in(value: Any) -> Iterator[Expression]:
    if isinstance(value, Expression):
        yield value
    elif isinstance(value, Template):
        yield from value.expressions
    elif isinstance(value, Part | dict | list):
        items = value if isinstance(value, list) else dict(value).values()
        for item in items:
            yield from expressions_in(item)
