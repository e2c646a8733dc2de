"""A title says where, once."""

import pytest

from bot.model.refs import Ref
from bot.model.titles import placed


@pytest.mark.parametrize(
    ("title", "namespace", "name", "is_added"),
    [
        ("worker keeps crashing", "shop", "worker", True),
        ("shop-worker keeps crashing", "shop", "shop-worker", True),
        ("No node fits worker", "node", "worker", True),
        ("worker cannot reach shop-2/db", "shop", "worker", True),
        ("shop/worker keeps crashing", "shop", "worker", False),
        ("Quota is used up in namespace shop", "shop", "worker", False),
        ("ledger keeps crashing", "ledger", "ledger", False),
        ("Node a is not ready", "", "a", False),
    ],
)
def test_a_title_gains_its_namespace_unless_it_has_it(title, namespace, name, is_added):
    subject = Ref("Deployment", namespace, name)
    with_place = placed(title, subject)
    assert with_place == (f"{namespace} · {title}" if is_added else title)
    assert placed(with_place, subject) == with_place
