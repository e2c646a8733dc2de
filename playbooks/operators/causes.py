"""What an operator's trouble is to be blamed on. Being broken at the same time is not enough."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bot.playbook import (
    API_SERVICE,
    CLUSTER_OPERATOR,
    CRD,
    CRON_JOB,
    JOB,
    MUTATING_WEBHOOKS,
    NODE,
    POD,
    VALIDATING_WEBHOOKS,
    Index,
    Node,
    Ref,
    View,
    workload_of,
)
from playbooks.common.nodes import is_down
from playbooks.operators.assessment import Assessment
from playbooks.operators.catalogue import CATALOGUE, ON_EVERY_CONTROL_PLANE_NODE
from playbooks.operators.components import find_workload, namespaces_of, own_deployment
from playbooks.operators.conditions import LONGEST_MESSAGE, complaints, degradation, unavailability
from playbooks.operators.dependencies import depended_on
from playbooks.operators.verdicts import ObservedHealth, node_verdict, workload_verdict

_DEAD_NODES = Index(NODE, lambda n: [is_down(n)])
_AGGREGATED_APIS = Index(API_SERVICE, lambda api: [api.spec.group] if api.spec.service else [])
_APIS_BY_HOME = Index(API_SERVICE, lambda api: [api.spec.service.namespace] if api.spec.service else [])
_WEBHOOKS = [
    Index(kind, lambda configuration: [webhook.name for webhook in configuration.webhooks])
    for kind in (VALIDATING_WEBHOOKS, MUTATING_WEBHOOKS)
]
_WORD = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")
_WEBHOOK = re.compile(
    r'(?:failed calling (?:admission )?webhook \\*"|AdmissionWebhookConfiguration\w+: )([\w.-]+)'
)
_CONVERSION = re.compile(r"conversion webhook for ([a-z0-9.-]+)/\w+, Kind=(\w+)")
_UNREACHED_ROUTES = re.compile(r'Get "?https://[\w-]+\.(apps\.[\w.-]+)')
_API_GROUP = re.compile(
    r"handle the request \(\w+ \w+\.([a-z0-9.-]+)|[:,] ([a-z0-9.-]+)/v\w+: (?:the server|stale)"
)
_POOL = re.compile(
    r'(?:[pP]ool|MachineConfigPool) "?([a-z0-9-]+)"? (?:is not ready|has not progressed|is degraded)'
)
_ABOUT_PODS = re.compile(
    r"(?i)\b(?:pods?|replicas?|instances|members?|containers?|endpoints?|healthz?|rollout)\b|deployment|daemon ?set"
    r"|statefulset|unavailable|not (?:yet )?(?:available|ready)|is degraded|are degraded|InstallCheckFailed|canary"
)
_ABOUT_EVERY_NODE = re.compile(r"(?i)daemon ?set|(?:DNS|node-resolver) pods|DNS \S+ is degraded")
_ABOUT_REPLICAS = re.compile(r"requested instances are unavailable|members are available")


class Causes(NamedTuple):
    blames: tuple[Ref, ...]
    facts: tuple[str, ...]  # of what is seen to fail, likeliest first


def causes_of(view: View, assessment: Assessment) -> Causes:
    text = assessment.text[:LONGEST_MESSAGE]
    words = frozenset(_WORD.findall(text))
    dead = view.lookup(_DEAD_NODES, True)
    claimed = sorted(assessment.verdicts.items(), key=lambda item: item[0].about not in ("node", "api"))
    providers_down, providers_impaired = _providers(view, assessment, text)
    operands = list(_operands(view, assessment, text, words))
    leads = [
        *(node_verdict(view, node.name) for node in dead if node.name in words),
        *(verdict for claim, verdict in claimed if claim.about in ("node", "api")),
        *_named_objects(view, assessment, text),
        *providers_down,
        *(verdict for _, verdict in claimed),
        *operands,
        *(node_verdict(view, node.name) for node in dead if _costs_a_replica(node, assessment, text)),
        *_own_apis(view, assessment),
        *providers_impaired,
        *_same_routes(view, assessment, text),
        *_own_pod(view, assessment, text),
    ]
    return Causes(
        tuple(dict.fromkeys(ref for lead in leads for ref in lead.blames)),
        tuple(dict.fromkeys(lead.fact for lead in leads if lead.state == "failing")),
    )


def _named_objects(view: View, assessment: Assessment, text: str) -> Iterator[ObservedHealth]:
    for name in _WEBHOOK.findall(text):
        refs = tuple(found.ref for index in _WEBHOOKS for found in view.lookup(index, name))
        yield ObservedHealth("failing", f"Calls to the webhook {name} fail", refs)
    for group, kind in _CONVERSION.findall(text):
        # The error gives the kind, and a CRD is named by its plural. A wrong guess blames nothing.
        plurals = (f"{kind}s", f"{kind}es", f"{kind[:-1]}ies", kind)
        refs = tuple(CRD.ref(f"{plural.lower()}.{group}") for plural in plurals)
        yield ObservedHealth("failing", f"Calls to the conversion webhook of {kind} fail", refs)
    apis = [
        api for groups in _API_GROUP.findall(text) for api in view.lookup(_AGGREGATED_APIS, "".join(groups))
    ]
    yield ObservedHealth("unknown", "", tuple(api.ref for api in apis))
    if unavailability(assessment.operator):
        related = assessment.operator.status.related_objects
        served = (view.get(API_SERVICE, each.name) for each in related if each.resource == "apiservices")
        apis += filter(None, served)
    for api in apis:
        if (available := api.status.condition("Available")).false:
            yield ObservedHealth("failing", f"{api.ref} has Available=False ({available.reason})", (api.ref,))
    for pool in _POOL.findall(text):
        yield ObservedHealth(
            "unknown", "", (Ref("MachineConfigPool", "", pool, "machineconfiguration.openshift.io"),)
        )
    if "ImagePrunerDegraded" in text:
        pruner = CRON_JOB.ref("image-pruner", "openshift-image-registry")
        runs = (job.ref for job in view.list(JOB, pruner.namespace) if job.name.startswith(pruner.name))
        yield ObservedHealth("unknown", "", (pruner, *runs))


def _own_apis(view: View, assessment: Assessment) -> Iterator[ObservedHealth]:
    """An operator is unavailable while the API that its operand serves is, whatever its message says."""
    entry = CATALOGUE.get(assessment.operator.name)
    if not entry or not unavailability(assessment.operator):
        return
    for namespace, _ in entry.operand_places:
        for api in view.lookup(_APIS_BY_HOME, namespace):
            if (available := api.status.condition("Available")).false:
                yield ObservedHealth(
                    "failing", f"{api.ref} has Available=False ({available.reason})", (api.ref,)
                )


def _same_routes(view: View, assessment: Assessment, text: str) -> Iterator[ObservedHealth]:
    """A load balancer or DNS record in front of the routers has no object, so its victims gather under one."""
    domains = set(_UNREACHED_ROUTES.findall(text))
    if not domains or assessment.operator.name == "authentication":
        return
    if other := view.get(CLUSTER_OPERATOR, "authentication"):
        said = " ".join(condition.message[:LONGEST_MESSAGE] for condition in complaints(other))
        for domain in sorted(domains.intersection(_UNREACHED_ROUTES.findall(said))):
            yield ObservedHealth(
                "failing", f"Operator authentication cannot reach *.{domain} either", (other.ref,)
            )


def _operands(
    view: View, assessment: Assessment, text: str, words: frozenset[str]
) -> Iterator[ObservedHealth]:
    """Those that the message names; failing that, any that fail, if it speaks of pods at all."""
    named = {
        workload_of(view, pod)
        for namespace in namespaces_of(assessment.operator)
        for pod in view.list(POD, namespace)
        if pod.name in words and not pod.finished
    }
    failing = assessment.failing_operands
    # A plain word such as "console" is no mention of the workload of that name.
    named.update(
        ref for verdict in failing for ref in verdict.blames if "-" in ref.name and ref.name in words
    )
    mentioned = [verdict for verdict in failing if named.intersection(verdict.blames)]
    confirmed = any(verdict.state == "failing" for verdict in assessment.verdicts.values())
    yield from mentioned
    if not mentioned and not confirmed and (not text.strip() or _ABOUT_PODS.search(text)):
        yield from failing


def _costs_a_replica(node: Node, assessment: Assessment, text: str) -> bool:
    """For when the pod that the node took with it is gone, or was not collected."""
    if _ABOUT_EVERY_NODE.search(text):
        return True
    roles = {label.removeprefix("node-role.kubernetes.io/") for label in node.metadata.labels}
    if not node.metadata.labels:  # a trimmed dump
        roles = {role for role in ("master", "control-plane") if role in node.name}
    return (
        not roles.isdisjoint(("master", "control-plane"))
        and assessment.operator.name in ON_EVERY_CONTROL_PLANE_NODE
        and bool(_ABOUT_REPLICAS.search(text))
    )


def _providers(
    view: View, assessment: Assessment, text: str
) -> tuple[list[ObservedHealth], list[ObservedHealth]]:
    """Operators whose service it needs: those that are down, and those that still serve in part."""
    down, impaired = [], []
    for name in depended_on(assessment.operator.name, text):
        provider = view.get(CLUSTER_OPERATOR, name)
        if provider and unavailability(provider):
            down.append(
                ObservedHealth("failing", f"Operator {name}, which it needs, is unavailable", (provider.ref,))
            )
        elif provider and degradation(provider):
            impaired.append(
                ObservedHealth("failing", f"Operator {name}, which it needs, is degraded", (provider.ref,))
            )
        for namespace, operand in CATALOGUE[name].operand_places[:1]:
            if operand and (ref := find_workload(view, assessment.operator, operand, namespace)):
                impaired.append(workload_verdict(view, ref))
    return down, impaired


def _own_pod(view: View, assessment: Assessment, text: str) -> Iterator[ObservedHealth]:
    if own := own_deployment(view, assessment.operator):
        verdict = workload_verdict(view, own)
        if verdict.state == "failing":
            yield verdict._replace(fact=f"The operator itself is in trouble: {verdict.fact}")
        elif f"system:serviceaccount:{own.namespace}:" in text:
            yield ObservedHealth("unknown", "", (own,))
