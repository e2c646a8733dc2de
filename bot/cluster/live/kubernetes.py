"""The two parts of kubernetes-asyncio that the bot uses.

Its packages import hundreds of generated modules that the bot never calls, which cost 35 MiB and half a second. So the
packages are registered without being run, and each is run only if something asks it for a name that it lacks.
"""

from bot.light_imports import defer

defer("kubernetes_asyncio")
defer("kubernetes_asyncio.client")
defer("urllib3")

from kubernetes_asyncio.client.configuration import Configuration  # noqa: E402
from kubernetes_asyncio.client.rest import RESTClientObject  # noqa: E402

__all__ = ["Configuration", "RESTClientObject"]
