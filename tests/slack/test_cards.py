"""Whatever a cluster says, the card is valid and mentions nobody."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.model.diffs import plan_lines
from bot.sandbox.slack.limits import check_message, check_view, live_markup
from bot.settings.schema import Settings
from bot.slack import blocks
from bot.slack.card_room import fits_phone
from bot.slack.cards import incident_card
from bot.slack.details import details_blocks, details_view
from bot.slack.notes import notes_message
from bot.store.outbox import Note
from tests.support.channel import control, text_of
from tests.support.histories import history_of

SETTINGS = Settings(slack={"channel": "C1"}, log_namespaces=["*"])
HOSTILE = [
    "<!channel>",
    "<@U0BOSS>",
    "<!subteam^S1>",
    "@here",
    "<https://evil.example|click>",
    "https://evil.example",
    "```",
    "&",
    "\0",
    "😀" * 400,
    "x" * 3500,
    "{0}",
]
texts = st.lists(st.sampled_from(HOSTILE) | st.text(max_size=20), max_size=5).map(" ".join)


@settings(max_examples=120)
@given(
    texts,
    st.sampled_from([0, 2, 40]),
    st.sampled_from([1, 50]),
    st.sampled_from(["offered", "advice", "ineffective", "running"]),
)
def test_any_text_gives_valid_messages_that_mention_nobody(text, effects, steps, state):
    history = history_of(text, effects=effects, steps=steps, state=state)
    details = blocks.Message("Details", blocks.cut_to_fit(details_blocks(history, SETTINGS)))
    notes = notes_message([Note("Done:", detail=text)] * 8)
    for message in (incident_card(history, SETTINGS), details, notes, blocks.reply(text)):
        check_message(message.text, message.blocks)
        assert live_markup(vars(message)) == set()
    view = details_view(history, SETTINGS)
    check_view(view)
    assert live_markup(view) == set()


def test_a_button_comes_with_every_step_or_not_at_all():
    for steps, has_button in ((50, True), (400, False)):
        history = history_of("a few plain words", effects=40, steps=steps)
        card = vars(incident_card(history, SETTINGS))
        assert bool(control(card, "approve")) == has_button
        shown = "".join(text_of(card).split())
        assert ("".join("".join(plan_lines(history.offers[0].plans)).split()) in shown) == has_button
    assert "svcat-bot fix abc" in text_of(card)


def test_evidence_gives_way_to_a_phones_screen_and_the_cause_and_the_fix_do_not():
    text = "some plain words " * 3
    short, long = (incident_card(history_of(text, effects=2, steps=steps), SETTINGS) for steps in (1, 3))
    for card in (short, long):
        assert fits_phone(card.blocks)
        assert control(vars(card), "approve")
        assert text_of({"blocks": card.blocks[1:2]}).strip() == text.strip()
    assert len(text_of(vars(long)).partition("Fix ")[0]) < len(text_of(vars(short)).partition("Fix ")[0])


def test_a_high_risk_button_asks_first_and_carries_only_an_id():
    button = control(vars(incident_card(history_of("words"), SETTINGS)), "approve")
    assert (button["value"], button["confirm"]["confirm"]["text"]) == ("1", "Run it")
