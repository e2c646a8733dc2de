"""An object as a capture may hold it."""

import copy
import re
from collections.abc import Collection
from typing import Any

from bot.cluster.captures.format import Json
from bot.cluster.captures.read_fields import ReadFields
from bot.cluster.captures.stand_ins import StandIns
from bot.cluster.decoding import LAST_APPLIED
from bot.model.custom_kinds import is_custom_group
from bot.model.masking import SECRET_KEY, SECRET_NAME, mask
from bot.model.refs import Resource
from bot.model.withholding import COMMAND, VARIABLES, without_withheld

Path = tuple[str, ...]

_ONLY_METADATA = ("Secret", "ConfigMap")
_BULK = ("openAPIV3Schema",)
# Where a built-in kind, or a status, holds whatever its author put there.
_FREE_FORM = re.compile(
    r"options|mountOptions|volumeAttributes|parameters|params|values(?:Object)?|(?:string|binary)?[dD]ata|outputs"
    r"|results|config|caBundle|certificate|request|repository|extra|\w+Spec|spec|atProvider"
)
_REFERENCE_KEYS = ("name", "namespace", "kind", "apiVersion", "apiGroup", "group", "type", "image")
_MESSAGE_KEY = re.compile(r"(?i:message|reason|error|description|detail|summary|change-cause)s?$")
_DOCUMENT = re.compile(r"\s*[{\[]\s*[\"{]|[^\n]*\n.", re.DOTALL)
# Booleans, small numbers, quantities, durations and times.
_HARMLESS = re.compile(r"(?i:true|false)|\d{1,3}|(?:\d{1,4}(?:[KMGT]i|[smh%]))+|\d{4}-\d\d-\d\dT[\d:.+Z-]+")
# Annotations that Kubernetes and the tools that deploy to it define. Anyone else's can hold anything.
_DEFINED_ANNOTATION = re.compile(
    r"(?:[\w.-]+\.)?(?:kubernetes\.io|k8s\.io|openshift\.io|helm\.sh|argoproj\.io|fluxcd\.io|cert-manager\.io"
    r"|gke\.io|operator-sdk)/.*|(?i:.*managed[-_]?by)"
)
_DIGEST_KEY = re.compile(r"checksum|hash|digest|sha\d", re.IGNORECASE)  # a short secret's can be reversed
_NEEDS_NO_MASK = re.compile(r"[a-z\d.-]{0,15}|[A-Za-z]*|[\d:.TZ-]*")
_CAUSE = "kubernetes.io/change-cause"
# `kubectl --record` notes its whole command line. The verb and the object stay.
_RECORDED_COMMAND = re.compile(
    r"(?=.*\b(?:kubectl|oc|helm)(?:\.exe)?\s)((?:[\w/][\w./:-]*(?:\s+|$))*+)(.*)", re.S
)


class Concealer:
    def __init__(self, stand_ins: StandIns, names: Collection[str]) -> None:
        self._stand_ins = stand_ins
        self._names = names  # of the captured objects, which are no secret wherever else they stand

    def conceal(self, resource: Resource, document: Json, read: ReadFields) -> Json:
        """Of a custom resource, what no playbook reads is withheld unless it is plainly harmless."""
        if resource.kind in _ONLY_METADATA and not resource.group:
            metadata = {key: value for key, value in document["metadata"].items() if key != "annotations"}
            document = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}
        cause = document["metadata"].get("annotations", {}).get(_CAUSE)
        if cause and not _RECORDED_COMMAND.fullmatch(cause):
            document = copy.deepcopy(document)
            document["metadata"]["annotations"][_CAUSE] = without_withheld(cause, document.get("spec"))
        custom = is_custom_group(resource.group)
        return {
            key: self._part((key,), value, read, unknown=custom and key != "metadata")
            for key, value in document.items()
        }

    def _part(self, path: Path, value: Any, read: ReadFields, unknown: bool) -> Any:
        """`unknown` says that the schema is not Kubernetes' own, so that any field could hold a credential."""
        key = path[-1]
        if key == "fieldsV1":  # only the names of fields
            return value
        if key in _BULK:
            return {}
        if isinstance(value, dict) and key == "annotations":
            return {
                k: self._annotation((*path, k), str(v), read) for k, v in value.items() if k != LAST_APPLIED
            }
        if isinstance(value, dict) and (key in ("labels", "matchLabels", "nodeSelector", "selector")):
            return {
                k: self._label(k, v) if isinstance(v, str) else self._part((*path, k), v, read, False)
                for k, v in value.items()
            }
        if COMMAND.search(key):
            return self._command(value)
        if VARIABLES.search(key) and isinstance(value, dict | list | str):
            return self._variables(key, value)
        if self._is_free_form(path, unknown) and not read.names(path):
            return self._withheld(key, value)
        if isinstance(value, dict):
            return {mask(k): self._part((*path, k), v, read, unknown) for k, v in value.items()}
        if isinstance(value, list):
            return [self._part(path, item, read, unknown) for item in value]
        if unknown and not read.covers(path):
            return self._withheld(key, value)
        return self._scalar(path, value)

    def _is_free_form(self, path: Path, unknown: bool) -> bool:
        if path[-1] == "spec":
            return path[0] == "status"
        if path[-1] == "values" and path[-2:-1] in (("matchExpressions",), ("matchFields",)):
            return False
        return bool(_FREE_FORM.fullmatch(path[-1]) or (unknown and path[-1] == "value"))

    def _scalar(self, path: Path, value: Any) -> Any:
        key = path[-1]
        if isinstance(value, bool) or value is None:
            return value
        if key == "caBundle" or (SECRET_KEY.search(key) and value not in self._names):
            return self._stand_ins.opaque(key, str(value))
        if not isinstance(value, str) or _NEEDS_NO_MASK.fullmatch(value):
            return value
        if _MESSAGE_KEY.search(key):
            return mask(value)
        if _DOCUMENT.match(value):
            return self._stand_ins.opaque(key, value)
        if "://" in value and " " not in value and not key.endswith("ID"):
            return self._stand_ins.setting(key, value)
        if key == "path" and "?" in value:
            route, _, query = value.partition("?")
            return f"{mask(route)}?{self._stand_ins.opaque(key, query)}"
        return mask(value)

    def _withheld(self, key: str, value: Any) -> Any:
        if isinstance(value, dict):
            # In a name and value pair, it is the name that tells what the value is.
            named = {"value": str(value.get("name", "value"))}
            return {mask(k): self._withheld(named.get(k) or k, v) for k, v in value.items()}
        if isinstance(value, list):
            return [self._withheld(key, item) for item in value]
        if isinstance(value, bool) or value is None:
            return value
        if SECRET_NAME.search(key) and not key.endswith("Name"):
            return self._stand_ins.opaque(key, str(value))
        if not isinstance(value, str) or value in self._names or _HARMLESS.fullmatch(value):
            return value
        return mask(value) if key in _REFERENCE_KEYS else self._stand_ins.setting(key, value)

    def _command(self, value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(part, str | int | float) for part in value):
            return self._stand_ins.command([str(part) for part in value])
        return self._stand_ins.command([value])[0] if isinstance(value, str) else self._variables("", value)

    def _variables(self, name: str, value: Any) -> Any:
        """A variable's name, and the place that its value comes from, are no secret."""
        if isinstance(value, list):
            return [self._variables(name, item) for item in value]
        if isinstance(value, dict):
            named = {"value": str(value.get("name", name))}
            return {
                k: self._part((k,), v, ReadFields(), False)
                if k in ("name", "valueFrom")
                else self._variables(named.get(k) or k, v)
                for k, v in value.items()
            }
        return value if isinstance(value, bool) else self._stand_ins.setting(name, str(value))

    def _label(self, key: str, value: str) -> str:
        secret = SECRET_KEY.search(key) and value not in self._names and not _HARMLESS.fullmatch(value)
        return self._stand_ins.opaque(key, value) if secret else mask(value)

    def _annotation(self, path: Path, value: str, read: ReadFields) -> str:
        key = path[-1]
        name = key.rpartition("/")[2]
        if SECRET_KEY.search(name) or _DIGEST_KEY.search(key) or _DOCUMENT.match(value):
            return self._stand_ins.opaque(key, value)
        if COMMAND.search(name) or VARIABLES.search(name):
            return self._stand_ins.opaque(key, value)
        if key == _CAUSE and (command := _RECORDED_COMMAND.fullmatch(value)):
            return mask(command[1]) + self._stand_ins.opaque(key, command[2])
        defined = _DEFINED_ANNOTATION.fullmatch(key) and (" " not in value or _MESSAGE_KEY.search(name))
        if defined or read.names(path):
            return str(self._scalar((name,), value))
        return str(self._withheld(name, value))
