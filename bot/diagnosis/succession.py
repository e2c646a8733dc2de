"""Whether an incident goes on as a cause tree, or that tree is another incident."""

from bot.model.incidents import CauseTree


def closeness(old: CauseTree, new: CauseTree, *, has_runs: bool) -> int:
    """Zero if `new` is another incident. Of several incidents, the closest goes on."""
    was, root = old.root, new.root
    if root.key == was.key:
        return 3
    old_keys, new_keys = ({s.finding.key for s in tree.symptoms} for tree in (old, new))
    peers = {link.need for link in was.shares} & {link.need for link in root.shares}
    if root.subject == was.subject or peers or (root.key in old_keys and was.key in new_keys):
        return 2
    # A fix's verdict and Undo must not come to stand under another fault's title.
    return int(was.key in new_keys and not has_runs and not _reaches_wider(old, new))


def _reaches_wider(old: CauseTree, new: CauseTree) -> bool:
    known = {new.root.subject, *(symptom.finding.subject for symptom in old.symptoms)}
    more_victims = any(symptom.finding.subject not in known for symptom in new.symptoms)
    return more_victims or bool(old.root.subject.namespace and not new.root.subject.namespace)
