"""Every setting, with its default. docs/configuration.md describes them."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from bot.model.reach import Reach
from bot.model.refs import NAMESPACE_NAME
from bot.model.tuning import SYSTEM_NAMESPACES, Tuning, matches_any
from bot.settings import values
from bot.settings.alertmanager import Alertmanager
from bot.settings.links import LinkTemplate
from bot.settings.notifiers import Receivers
from bot.settings.repositories import Repository
from bot.settings.sections import Match as Match
from bot.settings.sections import Section
from bot.settings.values import Channel, Cron, Duration, Mentions, SlackIds, Texts, Timezone, Url, as_list


def _not_namespaces(plural: str) -> str:
    if plural == "namespaces":
        raise ValueError("a confined bot reads its own namespaces anyway, and never the others")
    return plural


_NAMESPACE = values.Shaped(
    NAMESPACE_NAME.pattern, "a namespace's name; rights are given by name, so list each one"
)
_PLURAL = values.Shaped(
    r"[a-z][a-z0-9]*(\.[a-z0-9.-]+)?", "a resource's plural, such as nodes or storageclasses"
)
Namespaces = Annotated[list[Annotated[str, AfterValidator(_NAMESPACE)]], NoDecode, BeforeValidator(as_list)]
_Plural = Annotated[str, AfterValidator(_PLURAL), AfterValidator(_not_namespaces)]


class Cluster(Section):
    name: values.ClusterName | None = None
    kubeconfig: Path | None = None
    context: str | None = None
    namespaces: Namespaces = []  # none: the whole cluster
    cluster_resources: Annotated[list[_Plural], NoDecode, BeforeValidator(as_list)] = []
    read_logs: bool = True
    read_logs_in: Namespaces = []  # none: wherever the bot reads
    alertmanager: Alertmanager | None = None

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        if self.cluster_resources and not self.namespaces:
            raise ValueError("cluster_resources needs namespaces; without them the whole cluster is read")
        if self.read_logs_in and not self.read_logs:
            raise ValueError("read_logs_in has no effect with read_logs: false; remove one of them")
        if self.namespaces and (outside := sorted({*self.read_logs_in} - {*self.namespaces})):
            raise ValueError(f"read_logs_in names {outside[0]}, which is not among the namespaces")
        return self

    @property
    def reach(self) -> Reach:
        logs_in = (tuple(sorted({*self.read_logs_in})) or None) if self.read_logs else ()
        return Reach(tuple(sorted({*self.namespaces})), tuple(sorted({*self.cluster_resources})), logs_in)


class Slack(Section):
    channel: Channel
    api_url: Url = "https://slack.com/api/"
    bot_token_file: Path | None = None
    app_token_file: Path | None = None
    teams: Texts = []
    mention: Mentions = []
    proxy: Url | None = None


class Approver(Section):
    ids: SlackIds
    clusters: Texts = []
    namespaces: Texts = []
    fixes: Texts = []

    @model_validator(mode="before")
    @classmethod
    def _from_id(cls, value: Any) -> Any:
        return {"ids": [value]} if isinstance(value, str) else value


class Route(Match):
    channel: Channel | None = None
    mention: Mentions = []
    also: bool = False


class Ignore(Match):
    reason: str = ""

    @model_validator(mode="after")
    def _not_everything(self) -> Self:
        if not any(getattr(self, key) for key in Match.model_fields):
            raise ValueError("this rule would ignore everything; give it codes, namespaces or names")
        return self


class Maintenance(Match):
    cron: Cron
    duration: Duration
    timezone: Timezone = "UTC"
    reason: str = ""


class Digest(Section):
    cron: Cron
    timezone: Timezone = "UTC"
    channel: Channel | None = None
    clusters: Texts = []


class Http(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)


class Limits(Section):
    steps_per_plan: int = Field(default=50, ge=1)
    plans_per_approval: int = Field(default=10, ge=1)
    fixes_per_hour: int = Field(default=20, ge=1)
    cards_per_minute: int = Field(default=8, ge=1)


class Heartbeat(Section):
    url: Url
    interval: Duration = Field(default=timedelta(minutes=1), ge=timedelta(seconds=1))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SVCAT_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    clusters: list[Cluster] = Field(default_factory=lambda: [Cluster()], min_length=1)
    slack: Slack
    approvers: Annotated[list[Approver], NoDecode, BeforeValidator(as_list)] = []
    cli_approvers: Texts = []
    viewers: SlackIds = []
    two_approvers_for_high_risk: bool = False
    fixes: Texts = []
    paused: bool = False
    limits: Limits = Limits()
    hold: Duration | None = None
    group_wait: Duration = timedelta(seconds=30)
    watch_timeout: Duration = Field(default=timedelta(minutes=1), ge=timedelta(seconds=1))
    remind_after: Duration = timedelta(minutes=15)
    reopen_within: Duration = timedelta(minutes=30)
    retention: Duration = timedelta(days=90)
    routes: list[Route] = []
    annotation_channels: Annotated[list[Channel], NoDecode, BeforeValidator(as_list)] = []
    notifiers: Receivers = []
    repositories: list[Repository] = []
    links: list[LinkTemplate] = []
    ignore: list[Ignore] = []
    maintenance: list[Maintenance] = []
    alert_namespaces: Texts = []
    system_namespaces: Texts = list(SYSTEM_NAMESPACES)
    log_namespaces: Texts = []
    config_map_changes: bool = False
    readiness_paths: dict[str, str] = {}
    protected_finalizers: Texts = []
    resource_renames: dict[str, str] = {}
    memory_limit_cap: values.Memory = "4Gi"
    playbooks: Annotated[list[Path], NoDecode, BeforeValidator(as_list)] = []
    database: str = "sqlite:///svcat-bot.db"
    http: Http = Http()
    heartbeat: Heartbeat | None = None
    digests: list[Digest] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @field_validator("clusters")
    @classmethod
    def _told_apart(cls, clusters: list[Cluster]) -> list[Cluster]:
        names = [cluster.name or cluster.context for cluster in clusters]
        if len(clusters) > 1 and (None in names or len(set(names)) < len(names)):
            raise ValueError("give each cluster a name of its own")
        return clusters

    @property
    def tuning(self) -> Tuning:
        return Tuning(
            hold=self.hold,
            system_namespaces=tuple(self.system_namespaces),
            readiness_paths=self.readiness_paths,
            protected_finalizers=tuple(self.protected_finalizers),
            resource_renames=self.resource_renames,
            memory_limit_cap=self.memory_limit_cap,
            config_map_changes=self.config_map_changes,
        )

    def shows_logs_of(self, namespace: str) -> bool:
        """Masking is best effort, so tenants' log lines stay out of channels unless they are let in."""
        return matches_any(namespace, [*self.system_namespaces, *self.log_namespaces])

    def enables(self, fix: str) -> bool:
        return "all" in self.fixes or fix in self.fixes
