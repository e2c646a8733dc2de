"""A seeded property: an edit changes one field and no other byte."""

import copy
import json
import random

import pytest
import yaml

from bot.gitops.splicing import splice

TEXTS = [
    "64Mi",
    "a b",
    "🛒",
    "1.10",
    "no",
    "1e3",
    "it's",
    "a: b # c",
    "",
    "two\nlines\n",
    "*x",
    "--f=a,b",
    "012",
]
SCALARS = [*TEXTS, 7, 0, True, 0.5]
COMMENT = "# é - {keep: me}"


def value(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(SCALARS)
    items = [value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return items if rng.random() < 0.4 else {f"k{n}": item for n, item in enumerate(items)}


def written(rng, documents):
    if len(documents) == 1 and rng.random() < 0.3:
        return json.dumps(documents[0], indent=rng.choice([None, 2, "\t"]), ensure_ascii=False)
    style = {"default_flow_style": rng.choice([False, False, None, True]), "indent": rng.choice([2, 4])}
    quotes = rng.choice([None, None, '"', "'"])
    text = yaml.safe_dump_all(documents, allow_unicode=True, width=999, default_style=quotes, **style)
    text = text.replace("!!int ", "").replace("!!bool ", "").replace("!!float ", "")
    if "two\n" not in text:
        endings = ["", "", f"  {COMMENT}", f"\n\n{COMMENT}"]
        text = "".join(f"{line}{rng.choice(endings)}\n" for line in text.splitlines())
    return text[:-1] if rng.random() < 0.2 else text


def read(text):
    return list(yaml.load_all(text.replace("\t", " "), yaml.CSafeLoader))


def changed(rng, holder):
    """Changes one field somewhere below. Returns its path, and its old and new value."""
    keys = list(holder) if isinstance(holder, dict) else list(range(len(holder)))
    key = rng.choice(keys) if keys else None
    if keys and isinstance(holder[key], dict | list) and rng.random() < 0.8:
        path, old, new = changed(rng, holder[key])
        return (str(key), *path), old, new
    new = value(rng, rng.choice([0, 0, 2]))
    if not keys or rng.random() < 0.3:
        holder.update(new=new) if isinstance(holder, dict) else holder.append(new)
        return ("new" if isinstance(holder, dict) else "[name=new]",), None, new
    old = holder[key]
    if rng.random() < 0.3:
        del holder[key]
        return (str(key),), old, None
    holder[key] = new
    return (str(key),), old, new


@pytest.mark.parametrize("seed", range(4))
def test_an_edit_changes_one_field_and_no_other_byte(seed):
    rng = random.Random(seed)
    for _ in range(150):
        text = written(rng, [{"a": value(rng, 3), "b": value(rng, 3)} for _ in range(rng.randint(1, 2))])
        text = text.replace("\n", rng.choice(["\n", "\r\n"]))
        wanted = copy.deepcopy(read(text))
        number = rng.randrange(len(wanted))
        path, old, new = changed(rng, wanted[number])

        made = splice(text, "file", number, path, new)
        edited, cut = made.applied(text), text[made.start : made.end]

        assert read(edited) == wanted, text
        assert edited.startswith(text[: made.start])
        assert edited.endswith(text[made.end :])
        if old is None:
            assert cut == "", text
        elif new is not None and not isinstance(old, dict | list) and not isinstance(new, dict | list):
            assert read(cut) == [old], text
            assert COMMENT not in cut
        if "\r\n" in text:
            assert "\n" not in edited.replace("\r\n", "")
        if "\t" in text:
            assert json.loads(edited) == wanted[0]
