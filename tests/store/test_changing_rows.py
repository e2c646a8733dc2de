"""Changes to rows, on both databases."""

import pytest

from bot.store import incidents, outbox


async def test_a_misspelt_column_is_an_error(database):
    async with database.write() as tx:
        await outbox.want_card(tx, "a1", "C2", tx.now)
        (card,) = await outbox.cards_of(tx, "a1")
        with pytest.raises(KeyError, match="requestd"):
            await outbox.change_card(tx, card, priority=3, requestd=True)
        with pytest.raises(KeyError, match="requestd"):
            await outbox.touch(tx, "a1", requestd=True)
        with pytest.raises(KeyError, match="ownr"):
            await incidents.change(tx, "a1", state="resolved", ownr="")
