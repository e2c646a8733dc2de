"""Merges kubeconfig files as kubectl does: the first file to define a name, or to choose a context, wins."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml

from bot.cluster.live.access.entries import Chosen, Cluster, Context, Entry, User
from bot.cluster.live.access.fields import server_of
from bot.errors import UserError


class _Named(Entry):
    name: str = ""
    cluster: Cluster = msgspec.field(default_factory=Cluster)
    user: User = msgspec.field(default_factory=User)
    context: Context = msgspec.field(default_factory=Context)


class _File(Entry):
    current_context: str = ""
    clusters: list[_Named] = []
    users: list[_Named] = []
    contexts: list[_Named] = []


class _Loader(yaml.CSafeLoader):
    """To kubectl, a date and a lone `=` are text."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse(data: bytes) -> Any:
    """kubectl reads only the first document."""
    return next(yaml.load_all(data, _Loader), None) or {}


class Kubeconfig:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.current_context = ""
        self.contexts: dict[str, Context] = {}
        self._clusters: dict[str, tuple[Cluster, Path]] = {}
        self._users: dict[str, tuple[User, Path]] = {}
        for path in paths:
            file = _read(path)
            self.current_context = self.current_context or file.current_context
            for each in file.contexts:
                self.contexts.setdefault(each.name, each.context)
            for each in file.clusters:
                self._clusters.setdefault(each.name, (each.cluster, path.absolute()))
            for each in file.users:
                self._users.setdefault(each.name, (each.user, path.absolute()))

    @property
    def chooses_a_cluster(self) -> bool:
        """Not with a context that has only a namespace, as `kubectl config set-context` makes in a pod."""
        context = self.contexts.get(self.current_context)
        return bool(context.cluster or context.user) if context else bool(self.current_context)

    def choose(self, name: str) -> Chosen:
        context = self.contexts[name]
        if context.cluster not in self._clusters:
            raise UserError(f"no file defines the cluster {context.cluster or 'of this context'}")
        cluster, cluster_file = self._clusters[context.cluster]
        # Plain HTTP, as to `kubectl proxy`, carries no credentials.
        if context.user and context.user not in self._users and server_of(cluster).startswith("https:"):
            raise UserError(f"no file defines the user {context.user}")
        user, user_file = self._users.get(context.user, (User(), cluster_file))
        return Chosen(
            cluster=cluster,
            cluster_file=cluster_file,
            user=user,
            user_file=user_file,
            user_name=context.user,
            namespace=context.namespace,
        )


def _read(path: Path) -> _File:
    try:
        data = _read_once(path) if path.is_fifo() else path.read_bytes()
        file = msgspec.convert(_without_nulls(parse(data)), _File)
    except FileNotFoundError:
        return _File()
    except OSError as error:
        raise UserError(f"Cannot read the kubeconfig {path}: {error.strerror}.") from None
    except msgspec.ValidationError as error:
        raise UserError(f"{path} is not a kubeconfig ({error}).") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message can quote a line that holds a token.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise UserError(f"{path} is not a kubeconfig (bad YAML{where}).") from None
    for kind, entries in (("clusters", file.clusters), ("users", file.users), ("contexts", file.contexts)):
        names: set[str] = set()
        for each in entries:
            if each.name in names:
                raise UserError(f"{path} has two {kind} named {each.name}. Remove one.")
            names.add(each.name)
    return file


@cache
def _read_once(pipe: Path) -> bytes:
    """As from `--kubeconfig <(vault read …)`, which is empty the second time."""
    return pipe.read_bytes()


def _without_nulls(value: Any) -> Any:
    """An extension stays as it is, since it is a plugin's to read."""
    if isinstance(value, dict):
        return {
            key: item if key == "extension" else _without_nulls(item)
            for key, item in value.items()
            if item is not None
        }
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
