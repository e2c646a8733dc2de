"""Reads a YAML file that a person wrote, so that any mistake in it can be reported with its line."""

import json
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from bot.errors import UserError

Location = Sequence[str | int]


class _Loader(yaml.SafeLoader):
    # Dates stay text, as they do for Kubernetes.
    yaml_implicit_resolvers = {
        first: [entry for entry in resolvers if not entry[0].endswith((":timestamp", ":value"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class Document:
    def __init__(self, path: Path, node: yaml.Node | None, data: Any) -> None:
        self.path = path
        self.data = data
        self._node = node

    def error(self, location: Location, message: str) -> UserError:
        return UserError(self._describe(location, message))

    def invalid(self, error: ValidationError, known_keys: Iterable[str]) -> UserError:
        keys, lines = sorted(set(known_keys)), []
        for problem in error.errors():
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                near = get_close_matches(str(problem["loc"][-1]), keys, 1)
                message = "no such key" + (f"; did you mean {near[0]}?" if near else "")
            elif problem["type"] == "missing":
                message = "this key is required"
            elif problem["type"] == "union_tag_not_found":
                message = f"the key {problem['ctx']['discriminator']} is required"
            elif problem["type"] == "model_type":
                message = "expected keys and values here"
            lines.append(self._describe(problem["loc"], message))
        return UserError("\n".join(lines))

    def _describe(self, location: Location, message: str) -> str:
        node, line = self._node, self._node.start_mark.line if self._node else 0
        for part in location:
            if isinstance(node, yaml.MappingNode) and (
                pairs := [p for p in node.value if p[0].value == part]
            ):
                line, node = pairs[0][0].start_mark.line, pairs[0][1]
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                line = node.start_mark.line
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
        return f"{self.path}:{line + 1}: {key}{': ' if key else ''}{message}"


def read_documents(path: Path) -> list[Document]:
    """The file's documents that are not empty."""
    documents = []
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        loader = _Loader(text.replace("\t", " ") if text.lstrip().startswith("{") else text)
        while loader.check_node():
            node = loader.get_node()
            if (content := loader.construct_document(node)) is not None:
                documents.append(Document(path, node, content))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text ({error.reason} at byte {error.start}).") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}:{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from error
    for document in documents:
        if not isinstance(document.data, dict) or not all(isinstance(key, str) for key in document.data):
            raise document.error((), "expected keys and values, such as `key: value`")
    return documents
