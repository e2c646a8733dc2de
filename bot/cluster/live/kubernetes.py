"""The two parts of kubernetes-asyncio that the bot uses.

Its packages import hundreds of generated modules that the bot never calls, which cost 35 MiB and half a second. So the
packages are registered without being run, and each is run only if something asks it for a name that it lacks.
"""

import importlib.util
import sys
from typing import Any


def _defer(name: str) -> Any:
    if name not in sys.modules:
        spec = importlib.util.find_spec(name)
        assert spec and spec.loader
        package, run = importlib.util.module_from_spec(spec), spec.loader.exec_module

        def on_demand(attribute: str) -> Any:
            if attribute.startswith("__") or importlib.util.find_spec(f"{name}.{attribute}"):
                raise AttributeError(attribute)  # the import system then loads that submodule alone
            del vars(package)["__getattr__"]
            run(package)
            return getattr(package, attribute)

        vars(package)["__getattr__"] = on_demand
        sys.modules[name] = package
    return sys.modules[name]


_defer("kubernetes_asyncio")
_defer("kubernetes_asyncio.client")

from kubernetes_asyncio.client.configuration import Configuration  # noqa: E402
from kubernetes_asyncio.client.rest import RESTClientObject  # noqa: E402

__all__ = ["Configuration", "RESTClientObject"]
