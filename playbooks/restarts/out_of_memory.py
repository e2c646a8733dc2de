"""A container that the kernel kills for its memory."""

from datetime import timedelta

from bot.playbook import Code, Finding, remedy_from
from playbooks.restarts.loop import Loop
from playbooks.restarts.raise_memory_limit import memory_limit, pod_memory_limit, raise_memory_limit
from playbooks.restarts.restarting import Restarting

OOM_KILLED = Code(
    "oom-killed",
    about="A container keeps being killed for running out of memory.",
    evidence="The runtime's own OOMKilled verdict, never exit code 137 alone, and the memory limit.",
    hold=timedelta(minutes=10),
    clear=timedelta(minutes=10),
    depth=20,
)


def ran_out_of_memory(found: Restarting) -> bool:
    last = found.last
    if last is None:
        return False
    return last.reason == "OOMKilled" or (found.never_started and "OOM-killed" in last.message)


def out_of_memory_finding(loop: Loop) -> Finding:
    limit = memory_limit(loop.lead.container)
    shared = pod_memory_limit(loop.lead.pod)
    plans, no_fix = remedy_from(raise_memory_limit, loop)
    if loop.lead.never_started and (limit or shared):
        summary = (
            f"{loop.who} is killed for memory before it can start: a limit of {limit or shared} is too small."
        )
        advice = "Raise the limit, and check its unit: 128Mi is mebibytes, and 128m is less than a byte."
    elif shared and not limit:
        summary = f"{loop.who} keeps being killed for memory, at its pod's limit of {shared}."
        advice = "Raise the limit in the pod's spec.resources, which all its containers share, or make them use less."
    elif limit:
        summary = f"{loop.who} keeps being killed for memory, at a limit of {limit}."
        advice = (
            "Raise the limit, once the namespace's quota and LimitRange allow the larger pods, or make the "
            "program use less. Where its runtime has a heap size, keep that well under the limit."
        )
    else:
        summary = (
            f"{loop.who} keeps being killed for memory. It has no limit of its own, so its node runs short."
        )
        advice = "Find what fills the node. Give it a memory request that matches its use, if a node has that room."
    return loop.finding(
        OOM_KILLED.name,
        title=f"{loop.subject.name} runs out of memory",
        summary=summary,
        evidence=[
            f"{member.name}: OOMKilled, memory limit {memory_limit(member.container) or 'not set'}"
            + (f", pod-level limit {shared}" if shared else "")
            for member in loop.one_per_container
        ],
        node_at_fault=not (limit or shared),
        own_fault=loop.lead.never_started,
        advice=advice,
        plans=plans,
        no_fix=no_fix,
    )
