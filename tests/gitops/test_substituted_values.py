"""What Flux fills in from a Secret or a ConfigMap is never copied into Git."""

import pytest

from bot.gitops.editing import NoEdit
from bot.model.plans import Change
from tests.gitops.test_sources import FLUX, kustomization, repository, source_of
from tests.support.manifests import IMAGE, MANIFEST, WEB, edit


async def under_flux(probe, change):
    substituting = kustomization(postBuild={"substituteFrom": [{"kind": "Secret", "name": "vars"}]})
    overrides = source_of(substituting, repository(), **FLUX).overrides
    text = MANIFEST.replace(
        "        livenessProbe:", f"        readinessProbe: {probe}\n        livenessProbe:"
    )
    return await edit({"prod/web.yaml": text}, change, tool="Flux", overrides=overrides)


def startup(**probe):
    return Change(f"{WEB}/startupProbe", None, probe)


@pytest.mark.parametrize(
    ("written", "change"),
    [
        ("{exec: {command: [ping, '-p${PASSWORD}']}}", startup(exec={"command": ["ping", "-phunter9"]})),
        ("{httpGet: {path: '/${REGION}/up'}}", startup(httpGet={"path": "/eu/up"})),
        ("{}", Change(f"{WEB}/env/[name=TOKEN]", None, {"name": "TOKEN", "value": "hunter9"})),
    ],
)
async def test_a_value_that_flux_may_have_filled_in_is_not_written(written, change):
    with pytest.raises(NoEdit, match="Flux may have filled in") as refusal:
        await under_flux(written, change)
    assert "hunter9" not in str(refusal.value)


async def test_what_the_files_already_hold_and_an_image_are_written():
    written = "{exec: {command: [ping, now]}, periodSeconds: '${PERIOD}'}"
    assert b"startupProbe" in (await under_flux(written, startup(exec={"command": ["ping", "now"]}))).content
    assert IMAGE.after.encode() in (await under_flux(written, IMAGE)).content
