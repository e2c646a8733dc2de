"""A playbook that finds what a test tells it to, for tests of everything that comes after diagnosis."""

from datetime import timedelta

from bot.cluster.decoding import Decoder
from bot.cluster.state import SEEN
from bot.diagnosis.interface import Code, Playbook, Trigger
from bot.model.findings import Excerpt, Finding
from bot.model.kinds import define
from bot.model.objects.meta import ManagedObject

FAULT = define("test.example.com/v1", "Fault", ManagedObject, fields=frozenset({("spec",)}))
BROKEN = Code("broken", "", "", hold=timedelta(minutes=5), clear=timedelta(minutes=5))


def _diagnose(view, ref):
    if fault := view.get(FAULT, ref.name, ref.namespace):
        spec = fault.fields["spec"]
        yield Finding(
            code=BROKEN.name,
            subject=ref,
            severity=spec.get("severity", "warning"),
            title=f"{ref.name} is broken",
            summary=spec.get("summary", f"{ref} does not work."),
            evidence=(f"{ref.name} says so",),
            excerpts=(Excerpt(ref.namespace, "log", tuple(spec.get("log", ()))),),
            commands=(f"kubectl get fault {ref.name}",),
            blames=tuple(
                FAULT.ref(*reversed([ref.namespace, *name.split("/")][-2:]))
                for name in spec.get("blames", ())
            ),
            hold=None if spec.get("held") else timedelta(0),
        )


SCRIPTED = Playbook("scripted", (BROKEN,), (Trigger(FAULT, lambda fault: fault.ref),), _diagnose)


def see_everything(state):
    for kind_id in state.tables:
        state.set_sight(kind_id, SEEN)


def put_fault(state, name, namespace="shop", labels=None, **spec):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    state.put(FAULT.id, Decoder(FAULT).from_dict({"metadata": metadata, "spec": spec}))
