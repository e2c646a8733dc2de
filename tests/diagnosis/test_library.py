"""Declarations that clash are refused at load."""

import pytest

from bot.diagnosis.library import Library
from bot.errors import UserError
from bot.playbook import Code, ManagedObject, Object, Playbook, define


class Round(Object):
    radius: int = 0


class Square(Object):
    side: int = 0


def widgets(struct):
    return (define("example.com/v1", "Widget", struct),)


def playbook(name, *codes, **declared):
    return Playbook(name, codes, (), lambda view, ref: (), **declared)


@pytest.mark.parametrize("how", ["reads", "queries"])
def test_two_structs_for_one_kind_are_refused(how):
    with pytest.raises(UserError, match=r"second: Widget.example.com is read as .*Square, but first .*Round"):
        Library([playbook("first", reads=widgets(Round)), playbook("second", **{how: widgets(Square)})])


def test_a_struct_that_replaces_the_bots_own_is_refused():
    with pytest.raises(UserError, match="the bot itself"):
        Library([playbook("first", reads=(define("v1", "Pod", Round),))])


def test_a_reader_that_needs_no_struct_gets_the_others():
    structs = (ManagedObject, Round, Round, ManagedObject)
    library = Library(playbook(str(n), reads=widgets(struct)) for n, struct in enumerate(structs))
    assert library.kinds["Widget.example.com"].model is Round


def test_a_code_that_two_built_in_playbooks_define_is_refused():
    with pytest.raises(UserError, match="second: the code odd is taken by first"):
        Library([playbook("first", Code("odd", "", "")), playbook("second", Code("odd", "", ""))])


def test_a_users_playbook_may_reuse_a_built_in_code():
    built_in = Code("odd", "Built in", "")
    library = Library(
        [playbook("first", built_in), playbook("mine", Code("odd", "", ""), source="mine.yaml")]
    )
    assert library.codes["odd"] is built_in
