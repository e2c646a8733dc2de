"""Keeps libraries from importing what the service never calls, which would stay in memory for good."""

import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def defer(name: str) -> Any:
    """Registers a package without running it. It is run only if something asks it for a name that it lacks."""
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


@contextmanager
def as_if_missing(name: str) -> Iterator[None]:
    """For importing a library that takes up an optional package whenever it finds it installed."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault(name, None)
    try:
        yield
    finally:
        if modules[name] is None:
            del modules[name]
