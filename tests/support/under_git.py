"""A workload that Argo CD manages, with its repository in memory."""

from bot.forges import choosing
from tests.support.memory_forge import MemoryForge
from tests.support.objects import make

URL = "https://git.example.com/platform/shop"
FILE = "apps/shop/web.yaml"
REPOSITORIES = [{"url": URL, "forge": "gitea", "api_url": "http://127.0.0.1:1", "token_file": "unused"}]
MANIFEST = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  template:
    spec:
      containers:
        - name: web
          image: {image}
          env: [{{name: DB_PASSWORD, value: hunter2-in-git}}]
          resources:
            limits:
              memory: 256Mi  # measured in spring
            requests:
              memory: 128Mi
"""


def application(url=URL, namespace="shop", name="web", *, self_heal=True, **source):
    spec = {
        "source": {"repoURL": url, "path": "apps/shop", "targetRevision": "main", **source},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": namespace},
        "syncPolicy": {"automated": {"selfHeal": self_heal}},
    }
    resources = [{"group": "apps", "kind": "Deployment", "namespace": namespace, "name": name}]
    return make(
        "argoproj.io/v1alpha1", "Application", "shop", "argocd", spec=spec, status={"resources": resources}
    )


def put_under_git(app, monkeypatch, **options):
    """Returns the forge, which the bot gets for any repository in its settings."""
    tracking = {"argocd.argoproj.io/tracking-id": f"shop:apps/Deployment:shop/{app.name}"}
    app.object["metadata"].setdefault("annotations", {}).update(tracking)
    app.api.put(app.object, application(**options))
    forge = MemoryForge({FILE: MANIFEST.format(image=app.container["image"])})
    monkeypatch.setattr(choosing, "forge_for", lambda settings, url: forge if settings.repositories else None)
    return forge
