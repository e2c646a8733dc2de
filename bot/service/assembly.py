"""Builds the parts that the service and the commands share, from the settings."""

import structlog

from bot.clock import Clock
from bot.cluster.live.confined_client import client_for
from bot.cluster.live.credentials import Source
from bot.diagnosis.library import Library
from bot.diagnosis.loading import load_library, problems_of
from bot.diagnosis.monitor import Monitor
from bot.errors import UserError
from bot.settings.schema import Settings
from bot.slack.parsing import suggestion

log = structlog.get_logger()


def library_for(settings: Settings) -> Library:
    library = load_library(settings.playbooks)
    named = [*settings.fixes, *(fix for rule in settings.approvers for fix in rule.fixes if "*" not in fix)]
    for fix in named:
        if fix != "all" and fix not in library.fixes:
            hint = suggestion(fix, library.fixes) or " `svcat-bot playbook list` shows them."
            failed = "".join(f"\n{each}" for each in problems_of(library) if not each.stray)
            raise UserError(f"The settings name the fix {fix}, and there is none of that id.{hint}{failed}")
    for cluster in settings.clusters:
        _check_cluster_resources(cluster.cluster_resources, library)
    return library


def _check_cluster_resources(names: list[str], library: Library) -> None:
    """A name with a group may also be a custom resource that no playbook knows."""
    kinds = [*library.kinds.values(), *library.queried.values()]
    inside = {str(kind.resource) for kind in kinds if kind.resource.namespaced and not kind.guessed}
    known = {kind.resource.plural for kind in kinds if str(kind.resource) not in inside}
    for name in names:
        if name in inside or ("." not in name and name not in known):
            raise UserError(
                f"cluster_resources names {name}, and the bot reads no cluster-scoped resource of that name."
                f"{suggestion(name, known)}"
            )


def sources_for(settings: Settings) -> dict[str, Source]:
    """By cluster name, which is the context's unless the settings give one."""
    sources = {}
    for cluster in settings.clusters:
        source = Source(cluster.kubeconfig, cluster.context)
        context = source.context_name()
        # The context is fixed now, so that `kubectl config use-context` cannot redirect a running bot.
        sources[cluster.name or context] = (
            source if source.in_cluster else Source(cluster.kubeconfig, context)
        )
    return sources


def monitors_for(settings: Settings, clock: Clock) -> dict[str, Monitor]:
    library = library_for(settings)
    for problem in problems_of(library):
        tell = log.warning if problem.stray else log.error
        tell("playbook not loaded", source=problem.where, reason=problem.reason)
    seconds = settings.watch_timeout.total_seconds()
    monitors = {
        name: Monitor(name, client_for(source, cluster.reach), library, settings.tuning, clock, seconds)
        for cluster, (name, source) in zip(settings.clusters, sources_for(settings).items(), strict=True)
    }
    for cluster, monitor in zip(settings.clusters, monitors.values(), strict=True):
        if cluster.alertmanager:
            monitor.poll_alerts(cluster.alertmanager)
    return monitors
