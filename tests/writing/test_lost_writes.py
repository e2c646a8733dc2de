"""A write whose answer was lost is looked up. `false`, 0 and absent are three things."""

import pytest

from bot.remediation.patches import Diverged, holds, same
from bot.remediation.writer import Writer
from bot.sandbox.admin import manifest
from tests.support.executing import patch_of, workload
from tests.support.scenarios import unique
from tests.support.widgets import GROUP


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (False, None),
        (0, None),
        (False, 0),
        (True, 1),
        ([], None),
        ({"a": [True]}, {"a": [1]}),
        ("1.10", "1.1"),
    ],
)
def test_these_differ(left, right):
    assert not any((same(left, right), holds(left, right), holds(right, left)))


async def test_on_a_custom_resource(stage, hands, admin):
    await stage.definition(GROUP, "Widget")
    writer = Writer(hands.client)
    for before, after, other in [
        (None, False, 0),
        (0, None, False),
        (False, 0, None),
        (1, True, 0),
        (True, False, None),
    ]:
        widget = manifest("Widget", unique("w"), "default", api_version=f"{GROUP}/v1", spec={"x": before})
        step = patch_of(await stage.create(widget), {"/spec/x": after})
        assert (await writer.look_up(step))[0] is False

        await hands.run(step)
        assert (await writer.look_up(step))[0] is True

        await admin.patch(widget, {"spec": {"x": other}})
        assert (await writer.look_up(step))[0] is None
        with pytest.raises(Diverged):
            await writer.inspect(step)


@pytest.mark.parametrize(
    ("path", "after"),
    [
        ("/spec/paused", False),  # which the server leaves out
        ("/spec/minReadySeconds", 0),  # likewise
        ("/spec/template/spec/automountServiceAccountToken", False),  # which it keeps, and was absent
        ("/spec/template/spec/enableServiceLinks", None),  # which was false
    ],
)
async def test_on_a_built_in_kind(path, after, stage, hands):
    obj = workload(unique("web"))
    obj["spec"] |= {"paused": True, "minReadySeconds": 5}
    obj["spec"]["template"]["spec"]["enableServiceLinks"] = False
    step, writer = patch_of(await stage.create(obj), {path: after}), Writer(hands.client)
    assert (await writer.look_up(step))[0] is False

    await hands.run(step)

    assert (await writer.look_up(step))[0] is True
