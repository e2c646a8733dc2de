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
from bot.diagnosis.declarative.paths import asks_what_is_seen
from bot.model.findings import Severity
from bot.model.plans import Risk
from bot.settings.values import Duration
from bot.yaml_files import Location


def _expression(value: Any) -> Expression:
    if isinstance(value, dict | list) or value is None:
        raise Mistake("expected a CEL expression; put it in quotes if it holds `: ` or begins with a bracket")
    return Expression(str(value).lower() if isinstance(value, bool) else str(value))


def _condition(value: Any) -> Expression:
    expression = _expression(value)
    if not expression.may_be_boolean:
        raise Mistake(f"`{expression.source}` is not true or false")
    if asks_what_is_seen(expression.source):
        raise Mistake("what cannot be seen decides nothing; `related.NAME == null` asks whether it is absent")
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


_API_VERSION = r"^([a-z0-9.-]+/)?v[a-z0-9]+$"
_KIND = r"^[A-Z][A-Za-z0-9]*$"

Id = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=60)]
Cel = Annotated[Expression, PlainValidator(_expression)]
Condition = Annotated[Expression, PlainValidator(_condition)]
Text = Annotated[Template, PlainValidator(_template)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Value = Annotated[Any, PlainValidator(_templated)]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, defer_build=True)


class Typed(Part):
    api_version: str = Field(alias="apiVersion", pattern=_API_VERSION)
    kind: str = Field(pattern=_KIND)


class Watch(Typed):
    resource: str | None = Field(default=None, pattern=r"^[a-z0-9]+$")
    namespaced: bool = True


class Lookup(Watch):
    name: Text | None = None
    namespace: Text | None = None
    selector: Value = None
    owned_by: str | None = None
    owner_of: str | None = None
    trust_dumps: bool = True

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = (self.name, self.selector, self.owned_by, self.owner_of)
        if sum(way is not None for way in ways) > 1:
            raise Mistake("give at most one of `name`, `selector`, `owned_by` and `owner_of`")
        if not isinstance(self.selector, dict | Template | None) or self.selector == {}:
            raise Mistake("`selector` is labels such as {app: web}, or a `${…}` that gives them")
        if self.namespace and (self.owned_by or self.owner_of):
            raise Mistake("an owner and what it owns share a namespace; leave `namespace` out")
        return self


class Blame(Typed):
    name: Text
    namespace: Text | None = None


class Target(Part):
    """An object by its name, what a lookup found, or a host outside the cluster."""

    api_version: str | None = Field(default=None, alias="apiVersion", pattern=_API_VERSION)
    kind: str | None = Field(default=None, pattern=_KIND)
    name: Text | None = None
    namespace: Text | None = None
    related: str | None = None
    host: Text | None = None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        need = getattr(self, "need", None)
        if sum(each is not None for each in (self.kind, self.related, self.host, need)) != 1:
            last = ", `host` and `need`" if isinstance(self, LinkForm) else " and `host`"
            raise Mistake(f"give exactly one of `kind`, `related`{last}")
        if self.kind and not (self.api_version and self.name):
            raise Mistake("`kind` needs `apiVersion` and `name`")
        if not self.kind and (self.api_version or self.namespace or (self.name and not need)):
            raise Mistake("`apiVersion`, `name` and `namespace` go with `kind`")
        return self


class LinkForm(Target):
    need: Id | None = None
    when: Condition | None = None
    reason: Text


Links = Annotated[list[LinkForm], BeforeValidator(_listed)]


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
    related: dict[str, Lookup] = {}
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
    subject: Target | None = None
    lacks: Links = []
    denies: Links = []
    shares: Links = []
    shared_title: Text | None = None
    stage: Literal["", "starting", "running"] = ""
    sudden: bool = False
    fixes: list[FixForm] = []


def known_keys() -> list[str]:
    parts = (Lookup, LinkForm, FixForm, PlaybookForm)
    return [field.alias or name for part in parts for name, field in part.model_fields.items()]


def parts_in(value: Any, location: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Everything in a form, with the keys that lead to it."""
    yield location, value
    if isinstance(value, Template):
        yield from ((location, expression) for expression in value.expressions)
    elif isinstance(value, Part | dict | list):
        for key, item in enumerate(value) if isinstance(value, list) else dict(value).items():
            yield from parts_in(item, (*location, key))


def expressions_in(value: Any) -> Iterator[Expression]:
    return (part for _, part in parts_in(value) if isinstance(part, Expression))
