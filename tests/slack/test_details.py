"""What `explain` and the digest say of a fix."""

from tests.support.channel import incident_of
from tests.support.deploys import deployed


async def test_a_rollback_is_not_told_as_no_safe_fix_and_the_digest_names_its_object(rig, channel):
    rig.api.put(*deployed())
    await rig.start()
    await rig.wait(seconds=30)
    (card,) = channel.cards()

    for asked in ("deploy/shop/web", incident_of(card)):
        said = await channel.ask(f"explain {asked}")
        assert "keeps exiting" in said and "No safe fix" not in said

    await rig.approve(fix="roll-back-deployment")
    await rig.wait(seconds=5)
    assert "shop · web · Roll back to revision 1" in await channel.ask("digest")
