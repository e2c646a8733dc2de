"""A small repository of manifests, and edits of it."""

from bot.gitops.editing import edit_for
from bot.model.kinds import DEPLOYMENT
from bot.model.managers import GitSource
from bot.model.plans import Change, Step
from bot.model.refs import Ref
from tests.support.memory_forge import MemoryForge

WEB = "/spec/template/spec/containers/[name=web]"
MEMORY = Change(f"{WEB}/resources/limits/memory", "64Mi", "128Mi")
IMAGE = Change(f"{WEB}/image", "shop/web:2", "shop/web:1")
TIMEOUT = Change(f"{WEB}/livenessProbe/timeoutSeconds", 1, 5)
STARTUP = Change(
    f"{WEB}/startupProbe", None, {"httpGet": {"path": "/up", "port": 80}, "failureThreshold": 30}
)
MANIFEST = """\
# The shop 🛒
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
      - name: proxy
        image: shop/proxy:1
      - name: web
        image: shop/web:2
        env:
        - name: MODE
          value: hunter2
        - {name: ZONE, value: a}
        resources:
          limits:
            memory: "64Mi"  # password is swordfish
        livenessProbe:
          httpGet: {path: /up, port: 80}

      # Nothing follows.
"""


async def edit(files, *changes, name="web", forge=None, **source):
    forge = forge or MemoryForge(files)
    owner = Ref("Application", "argocd", "shop", "argoproj.io")
    defaults = {"tool": "Argo CD", "path": "prod", "revision": "main", "default_namespace": "shop"}
    source = GitSource(owner=owner, repository="https://git.example.com/shop", **defaults | source)
    step = Step("patch", DEPLOYMENT.resource, DEPLOYMENT.ref(name, "shop"), changes=changes)
    return await edit_for(forge, await forge.head("main"), source, step)
