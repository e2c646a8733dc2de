"""Faults that leave the node itself alone, each in a namespace of its own, with the one incident that they make."""

from dataclasses import dataclass

from bot.sandbox.admin import manifest
from bot.sandbox.node.network import NODE_ADDRESS
from tests.node.workloads import IMAGE, PORT, Workload, app, probe

CLOSED_PORT = 5999


@dataclass(frozen=True)
class Outage:
    stage: object  # `async def (admin, namespace)`
    words: tuple[str, ...] = ()
    root: str | None = "Deployment/{}/web"  # None: no alert
    effects: tuple[str, ...] = ()


def deployments(main, names=("web",), **pod):
    async def stage(admin, namespace):
        for name in names:
            await Workload.create(admin, "Deployment", namespace, main, name=name, pod=pod)

    return stage


def shell(script):
    return ["sh", "-c", script]


def client_of(host, port):
    """It fails in the words of Go's standard library."""
    error = f"fatal: dial tcp {host}:{port}: connect: connection refused"
    return app(
        {"DATABASE": f"{host}:{port}"}, command=shell(f"nc -w 2 {host} {port} || echo '{error}'; exit 1")
    )


async def database_down(admin, namespace):
    full = app({"CRASH": "PANIC: could not write to file: No space left on device"})
    database = await Workload.create(admin, "StatefulSet", namespace, full, name="postgres")
    spec = {"selector": database.labels, "ports": [{"port": 5432}]}
    address = (await admin.create(manifest("Service", "db", namespace, spec=spec)))["spec"]["clusterIP"]
    await deployments(client_of(address, 5432), ("cart", "mail"))(admin, namespace)


def service(selector, target_port=PORT, **container):
    async def stage(admin, namespace):
        await deployments(app(**container))(admin, namespace)
        spec = {"selector": selector, "ports": [{"port": 80, "targetPort": target_port}]}
        await admin.create(manifest("Service", "web", namespace, spec=spec))

    return stage


async def over_quota(admin, namespace):
    await admin.create(manifest("ResourceQuota", "small", namespace, spec={"hard": {"pods": "0"}}))
    await deployments(app())(admin, namespace)


STATE = {"volumes": [{"name": "state", "emptyDir": {}}]}
FAILS_THRICE = app(
    command=shell("echo >> /state/runs; [ $(wc -l < /state/runs) -gt 3 ] && exec serve; exit 1"),
    volumeMounts=[{"name": "state", "mountPath": "/state"}],
)
FILLS_ITS_DISK = app(
    command=shell("dd if=/dev/zero of=/state/big bs=1M count=3; sleep 3600"),
    volumeMounts=[{"name": "state", "mountPath": "/state"}],
)
WAITS = {"name": "wait", "image": IMAGE, "command": shell("echo waiting for the schema; sleep 3600")}
BOTH = ("Deployment/{}/cart", "Deployment/{}/mail")

OUTAGES = {
    "readiness-fails": Outage(deployments(app(readinessProbe=probe("/health"))), ("404",)),
    "readiness-on-wrong-port": Outage(
        deployments(app(readinessProbe={"tcpSocket": {"port": PORT + 1}})), (str(PORT + 1), str(PORT))
    ),
    "hook-fails": Outage(
        deployments(app(lifecycle={"postStart": {"exec": {"command": ["false"]}}})), ("PostStart",)
    ),
    "no-such-command": Outage(deployments(app(command=["srve"])), ("executable file not found",)),
    "init-hangs": Outage(
        deployments(app(), initContainers=[WAITS]), ("init container", "waiting for the schema")
    ),
    "eviction-loop": Outage(
        deployments(FILLS_ITS_DISK, volumes=[{"name": "state", "emptyDir": {"sizeLimit": "1Mi"}}]),
        ("evict", "1Mi"),
    ),
    "no-scheduler": Outage(deployments(app(), schedulerName="batch"), ("scheduler", "batch")),
    "selector-excludes": Outage(deployments(app(), nodeSelector={"disk": "ssd"}), ("disk=ssd",)),
    "over-quota": Outage(over_quota, ("quota", "small")),
    "service-misses": Outage(service({"app": "webb"}), ("webb",), "Service/{}/web"),
    "no-such-port": Outage(service({"app": "web"}, "http"), ("http",), "Service/{}/web"),
    "wrong-port": Outage(service({"app": "web"}, PORT + 1), (str(PORT + 1), str(PORT)), "Service/{}/web"),
    "database-down": Outage(database_down, ("No space left",), "StatefulSet/{}/postgres", BOTH),
    "outside-host": Outage(
        deployments(client_of(NODE_ADDRESS, 3306), ("cart", "mail")),
        ("3306",),
        f"External/{NODE_ADDRESS}",
        BOTH,
    ),
    "registry-down": Outage(
        deployments(app(image=f"localhost:{CLOSED_PORT}/app:1"), ("cart", "mail")),
        ("connection refused",),
        f"External/localhost:{CLOSED_PORT}",
        BOTH,
    ),
    "undeclared-port": Outage(service({"app": "web"}, ports=[{"containerPort": 9090}]), root=None),
    "restarts-at-its-start": Outage(deployments(FAILS_THRICE, **STATE), root=None),
}
