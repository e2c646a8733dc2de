"""A container that the kernel kills for its memory."""

from datetime import timedelta

from bot.playbook import Code, Finding, remedy_from
from playbooks.restarts.loop import Loop
from playbooks.restarts.raise_memory_limit import memory_limit, raise_memory_limit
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
    never_started = last.reason in ("StartError", "ContainerCannotRun")
    return last.reason == "OOMKilled" or (never_started and "OOM-killed" in last.message)


def out_of_memory_finding(loop: Loop) -> Finding:
    limit = memory_limit(loop.lead.container)
    plans, no_fix = remedy_from(raise_memory_limit, loop)
    if limit:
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
            for member in loop.one_per_container
        ],
        node_at_fault=not limit,
        advice=advice,
        plans=plans,
        no_fix=no_fix,
    )
