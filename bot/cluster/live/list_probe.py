"""Tries an aggregated API's lists as the namespace controller needs them, without deleting anything."""

import re
from collections.abc import Awaitable, Callable

from bot.cluster.discovery import DiscoveryBuilder
from bot.cluster.live.client import JSON, METADATA_LIST, ApiError, Client
from bot.model.checks import ListAnswer, ListProbe, Served
from bot.model.refs import api_path

# What that controller accepts in reply to deleting a collection, which is a list of whole objects.
# A list of metadata is encoded by other code, and succeeds even where this one fails.
_WHOLE_AS_PROTOBUF = f"application/vnd.kubernetes.protobuf,{JSON}"
_NAMESPACE = "kube-public"  # every cluster has it, and it holds next to nothing
_PRINTABLE = re.compile(r"[ -~]+")
_REASON_AND_CODE = re.compile(r'" ?(?:[A-Za-z]+0)?$')  # the next fields' tags happen to be printable


def holds_content(served: Served) -> bool:
    """The namespace controller goes by the types that can be deleted; the others hold nothing."""
    return served.resource.namespaced and bool({"delete", "deletecollection"} & {*served.verbs})


async def probe_lists(
    client: Client, check: ListProbe, throttle: Callable[[], Awaitable[None]]
) -> ListAnswer:
    builder = DiscoveryBuilder()
    builder.add(await client.get(api_path(check.group, check.version), seconds=8))
    forbidden = []
    for served in builder.build(complete=False).groups.get(check.group, ()):
        if not (holds_content(served) and "list" in served.verbs):
            continue
        accept = _WHOLE_AS_PROTOBUF if "deletecollection" in served.verbs else METADATA_LIST
        await throttle()
        try:
            await client.read(served.resource.path(_NAMESPACE), query={"limit": 1}, accept=accept, seconds=5)
        except ApiError as error:
            if error.status == 406 or error.status >= 500:
                return ListAnswer(served.resource.plural, error.status, _text_of(error.message))
            if error.status == 403:
                forbidden.append(served.resource.plural)
            elif error.status not in (400, 404, 405):  # the type has no such list
                raise
    return ListAnswer(forbidden=tuple(forbidden))


def _text_of(message: str) -> str:
    """The error itself comes as protobuf, in which the message is the longest run of text."""
    if not message.startswith("k8s"):
        return message
    return _REASON_AND_CODE.sub("", max(_PRINTABLE.findall(message), key=len))
