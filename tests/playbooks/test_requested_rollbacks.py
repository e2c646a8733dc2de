"""Which revision a requested rollback goes to, and when the revision is not at fault."""

import copy

import pytest

from tests.playbooks.test_requests import outcome, released, web
from tests.support.objects import ago, make, owned_by

RESTARTED = {"kubectl.kubernetes.io/restartedAt": ago(hours=1)}


def crashing(message):
    ended = {"exitCode": 1, "message": message, "startedAt": ago(seconds=32), "finishedAt": ago(seconds=30)}
    waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
    return {"restartCount": 5, "state": waiting, "lastState": {"terminated": ended}}


def with_revisions(kind, *images, **options):
    """The last revision is the current template, and None stands for its image."""
    owner, *pods = web(kind=kind, marks=dict(RESTARTED), **options)
    revisions = []
    for number, image in enumerate([*images, None], 1):
        template = copy.deepcopy(owner["spec"]["template"])
        if number <= len(images):
            del template["metadata"]["annotations"]
        if image:
            template["spec"]["containers"][0]["image"] = image
        body = {"revision": number, "data": {"spec": {"template": template}}}
        metadata = {"ownerReferences": owned_by(owner)}
        revisions.append(
            make("apps/v1", "ControllerRevision", f"web-h{number}", "shop", metadata=metadata, **body)
        )
    for pod in pods:
        label = f"{'web-' * (kind == 'StatefulSet')}h{len(revisions)}"
        pod["metadata"]["labels"] = {**pod["metadata"]["labels"], "controller-revision-hash": label}
    return [owner, *pods, *revisions]


@pytest.mark.parametrize("kind", ["StatefulSet", "DaemonSet"])
async def test_a_set_that_only_suffers_from_another_fault_is_not_rolled_back(kind):
    refused = crashing('FATAL: password authentication failed for user "web"')
    risk, said = await outcome("rollback", with_revisions(kind, "web:0", ready=False, status=refused))
    assert (risk, "refused their login" in said) == ("refused", True), said

    own = crashing("panic: runtime error: index out of range")
    assert (await outcome("rollback", with_revisions(kind, "web:0", ready=False, status=own)))[0] == "high"


async def test_a_restart_is_no_release_to_go_back_from():
    objects = released(9, 5, 1, marks=RESTARTED)
    before_the_restart = objects[3]["spec"]["template"]
    before_the_restart["spec"] = objects[0]["spec"]["template"]["spec"]
    for workload in (objects, with_revisions("StatefulSet", "web:0", None)):
        risk, said = await outcome("rollback", workload)
        assert (risk, "back to revision 1" in said) == ("high", True), said

    risk, said = await outcome("rollback", with_revisions("DaemonSet", None))
    assert (risk, "more than a restart" in said) == ("refused", True), said
