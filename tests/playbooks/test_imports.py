"""What playbooks import: the public module, and the paths of earlier releases."""

from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path

import pytest

import bot.playbook

# A line is a module, and the names that a playbook could import from it in release 0.1.0.
RELEASED = [
    line.split() for line in Path(__file__).with_name("released_imports.txt").read_text().splitlines()
]


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line[0])
def test_an_import_of_the_last_release_still_works(line):
    module, *names = line
    exec(f"from {module} import {', '.join(names)}", {})


def test_an_earlier_path_gives_the_same_object_as_the_public_module():
    for module, *names in RELEASED:
        if module.startswith("bot."):
            for name in set(names) & set(bot.playbook.__all__):
                assert getattr(import_module(module), name) is getattr(bot.playbook, name)


def test_the_public_module_declares_all_that_it_holds():
    assert {name for name in vars(bot.playbook) if name[0] != "_"} == set(bot.playbook.__all__)


def test_a_released_dataclass_is_still_one():
    """A playbook may call `dataclasses.replace` or `asdict` on it."""
    for line in Path(__file__).with_name("released_dataclasses.txt").read_text().splitlines():
        module, *names = line.split()
        assert [name for name in names if not is_dataclass(getattr(import_module(module), name))] == []
