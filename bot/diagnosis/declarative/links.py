"""What a YAML playbook's finding lacks, denies, shares or blames."""

from collections.abc import Iterable

from bot.diagnosis.declarative.expressions import MISSING, Scope, Template
from bot.diagnosis.declarative.form import Blame, LinkForm, Target
from bot.diagnosis.declarative.lookups import Found
from bot.diagnosis.interface import View
from bot.diagnosis.workloads import top_owner
from bot.model.kinds import KNOWN, POD
from bot.model.links import Link, Need, external, working
from bot.model.refs import Ref, kind_id, split_api_version


class Linker:
    """A target that names a missing field is left out."""

    def __init__(self, view: View, scope: Scope, found: Found) -> None:
        self._view = view
        self._scope = scope
        self._found = found

    def links(self, forms: Iterable[LinkForm]) -> tuple[Link, ...]:
        links = (
            Link(need, form.reason.text(self._scope))
            for form in forms
            if form.when is None or form.when.holds(self._scope)
            for need in self._needs(form)
        )
        return tuple(dict.fromkeys(links))

    def refs(self, target: Target) -> list[Ref]:
        if target.host:
            return [external(host) for host in self._names(target.host)]
        if target.related:
            refs = (obj.ref for obj in self._found.get(target.related, ()))
            return [top_owner(self._view, ref) if ref.kind_id == POD.id else ref for ref in refs]
        return self._named(target)

    def blames(self, forms: Iterable[Blame]) -> tuple[Ref, ...]:
        """Without a namespace, a blamed object is beside the watched one or is cluster-scoped."""
        return tuple(dict.fromkeys(ref for form in forms for ref in self._named(form, "")))

    def _named(self, target: Blame | Target, *or_else: str) -> list[Ref]:
        kind, (group, _) = target.kind or "", split_api_version(target.api_version or "")
        known, beside = KNOWN.get(kind_id(group, kind)), self._found["object"][0].namespace
        namespaces = [target.namespace.text(self._scope, None)] if target.namespace else [beside, *or_else]
        refs = (
            known.ref(name, namespace) if known else Ref(kind, namespace, name, group)
            for name in self._names(target.name)
            for namespace in namespaces
        )
        return list(dict.fromkeys(refs))

    def _needs(self, form: LinkForm) -> list[Need]:
        if form.need:
            return [Need(form.need, name) for name in (self._names(form.name) if form.name else [""])]
        return [working(ref) for ref in self.refs(form)]

    def _names(self, template: Template | None) -> list[str]:
        value = template.value(self._scope) if template else MISSING
        values = value if isinstance(value, list) else [value]
        return [str(each) for each in values if each is not MISSING and each not in (None, "")]
