"""Captures of objects in memory, read as if they were a live cluster."""

import json
from dataclasses import replace

from bot.cluster.captures.contents import Extent
from bot.cluster.captures.format import Header
from bot.cluster.captures.recording import Recording
from bot.cluster.captures.writing import capture_text
from bot.cluster.dumps.dump import Dump
from bot.diagnosis.engine import Engine
from bot.diagnosis.offline import diagnose_files
from bot.diagnosis.report import report
from bot.diagnosis.scope import EVERYTHING
from bot.model.tuning import Tuning
from tests.support.diagnosing import AsIfLive, library


def empty_dump():
    return Dump([*library().kinds.values(), *library().queried.values()])


def read_as_live(dump, now, blind=(), answer=None, scope=EVERYTHING):
    state = AsIfLive(dump, blind, answer)
    given, ask = {}, state.answer
    state.answer = lambda check: given.setdefault(check, ask(check))
    engine = Engine(state, library(), Tuning())
    live = report(engine, now, scope=scope)
    state.answers, recording = given, Recording()
    for ref, (resource, document) in dump.objects.items():
        recording.note(resource.path(ref.namespace), json.dumps({"items": [document]}).encode())
    return engine, recording, live


def captured(dump, now, blind=(), answer=None, **extent):
    """The diagnosis, and the text of its capture."""
    engine, recording, live = read_as_live(dump, now, blind, answer)
    text = capture_text(engine.state, recording, library().queried, Header("prod-eu", now), Extent(**extent))
    return replace(live, context="prod-eu"), text


def replayed(text, folder, **options):
    (folder / "capture.yaml").write_text(text)
    return diagnose_files([str(folder / "capture.yaml")], library(), Tuning(), **options)
