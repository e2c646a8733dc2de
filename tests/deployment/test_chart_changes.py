"""ConfigMaps are read only on request."""

import pytest

from tests.deployment.test_chart import rights_in

pytestmark = pytest.mark.slow


async def test_the_setting_adds_the_right_to_watch_config_maps_and_no_other(helm):
    added = rights_in(await helm.render(config={"config_map_changes": True})) - rights_in(await helm.render())
    assert added == {("", "", "configmaps", "list"), ("", "", "configmaps", "watch")}
