"""A playbook that finds what a test tells it to, for tests of everything that comes after diagnosis."""

from datetime import timedelta

from bot.cluster.decoding import Decoder
from bot.cluster.state import SEEN
from bot.diagnosis.interface import Code, Fix, Playbook, Trigger, Write
from bot.model.findings import Excerpt, Finding
from bot.model.kinds import define
from bot.model.objects.meta import ManagedObject
from bot.model.plans import Change, Plan, patch
from tests.support.objects import make

FAULT = define("test.example.com/v1", "Fault", ManagedObject, fields=frozenset({("spec",)}))
BROKEN = Code("broken", "", "", hold=timedelta(minutes=5), clear=timedelta(minutes=5))
MEND = Fix("mend", "", (Write("patch", FAULT, ("/spec",)),))


def _plans(fault, spec):
    """`mend` lists the fields to set, a step each. A fault with `mended` set is no longer found."""
    steps = tuple(
        patch(fault, Change(f"/spec/{name}", None, "yes"))
        for name in spec.get("mend", ())
        if name not in spec
    )
    more = {"risk": spec.get("risk", "low"), "losses": tuple(spec.get("losses", ()))}
    return (Plan(MEND.id, f"Mend {fault.name}", fault.ref, steps, **more),) if steps else ()


def _diagnose(view, ref):
    if fault := view.get(FAULT, ref.name, ref.namespace):
        spec = fault.fields["spec"]
        if spec.get("raises"):
            raise RuntimeError("scripted")
        if spec.get("mended"):
            return
        yield Finding(
            code=BROKEN.name,
            subject=ref,
            severity=spec.get("severity", "warning"),
            title=f"{ref.name} is broken",
            summary=spec.get("summary", f"{ref} does not work."),
            evidence=(f"{ref.name} says so",),
            excerpts=(Excerpt(ref.namespace, "log", tuple(spec.get("log", ()))),),
            commands=(f"kubectl get fault {ref.name}",),
            advice=spec.get("advice", ""),
            blames=tuple(
                FAULT.ref(*reversed([ref.namespace, *name.split("/")][-2:]))
                for name in spec.get("blames", ())
            ),
            plans=_plans(fault, spec),
            hold=None if spec.get("held") else timedelta(0),
        )


SCRIPTED = Playbook(
    "scripted", (BROKEN,), (Trigger(FAULT, lambda fault: fault.ref),), _diagnose, fixes=(MEND,)
)


def see_everything(state):
    for kind_id in state.tables:
        state.set_sight(kind_id, SEEN)


def put_fault(state, name, namespace="shop", labels=None, **spec):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    state.put(FAULT.id, Decoder(FAULT).from_dict({"metadata": metadata, "spec": spec}))


def fault(name, **spec):
    """As an object for a `MemoryApi`."""
    return make(FAULT.resource.api_version, "Fault", name, "shop", metadata={"generation": 1}, spec=spec)
