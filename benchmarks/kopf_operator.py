"""kopf with one event handler that only counts. It prints the count now and then."""

import kopf

seen = 0


@kopf.on.login()
def login(**arguments):
    return kopf.login_with_kubeconfig(**arguments)


@kopf.on.startup()
def quiet(settings, **_):
    settings.posting.enabled = False
    settings.scanning.disabled = True


@kopf.on.event("v1", "pods")
async def count(**_):
    global seen
    seen += 1
    if seen % 100 == 0:
        print(f"seen {seen}", flush=True)
