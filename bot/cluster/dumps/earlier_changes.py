"""What a dump tells of changes through kinds that no playbook watches."""

from contextlib import suppress

import msgspec

from bot.cluster.changes.config_map_shape import CONFIG_MAP
from bot.cluster.decoding import Decoder
from bot.cluster.dumps.dump import Dump
from bot.cluster.state import ClusterState
from bot.model.kinds import define
from bot.model.objects.meta import ManagedObject

_CONTROLLER_REVISION = define("apps/v1", "ControllerRevision", ManagedObject)


def note_earlier_changes(dump: Dump, state: ClusterState) -> None:
    """Before the workloads are loaded."""
    config_maps, revisions = Decoder(CONFIG_MAP), Decoder(_CONTROLLER_REVISION)
    for ref, (_, document) in dump.objects.items():
        # One that cannot be read only leaves its change untold.
        with suppress(msgspec.MsgspecError, RecursionError):
            if ref.kind_id == _CONTROLLER_REVISION.id:
                state.follower.see_controller_revision(revisions.from_dict(document), document)
            elif ref.kind_id == CONFIG_MAP.id:
                edit = config_maps.from_dict({"metadata": document["metadata"]}).last_edit
                if edit:
                    state.history.add(edit)
