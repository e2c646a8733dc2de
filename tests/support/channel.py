"""The Slack stand-in, as the people in its channel see and use it."""

import asyncio
import copy

from bot.sandbox.processes import until
from bot.sandbox.slack.limits import walk
from bot.sandbox.slack.workspace import APPROVER

QUIET_FIXES = ("delete-failed-job",)  # offered on info incidents, which get a card only on request


def text_of(message):
    parts = (
        node.get("text") or node.get("user_id") or node.get("fallback")
        for node in walk(message.get("blocks", []))
    )
    return " ".join([message.get("text", ""), *(part for part in parts if isinstance(part, str))])


def control(message, action):
    return next(
        (n for n in walk(message.get("blocks", [])) if n.get("action_id", "").startswith(action)), None
    )


def menu_option(message, label):
    """The value of that entry in the overflow menu, if it is there."""
    options = (control(message, "more") or {}).get("options", ())
    return next((each["value"] for each in options if each["text"]["text"].startswith(label)), None)


def incident_of(card):
    return control(card, "details")["value"]


class Channel:
    def __init__(self, slack):
        self.slack = slack
        self.workspace = slack.workspace

    def cards(self, *words):
        top = (m for m in self.workspace.messages if "thread_ts" not in m and "visible_to" not in m)
        return [message for message in top if all(word in text_of(message) for word in words)]

    def thread(self, card):
        return "\n".join(text_of(m) for m in self.workspace.messages if m.get("thread_ts") == card["ts"])

    def private(self, user):
        return [message for message in self.workspace.messages if message.get("visible_to") == user]

    async def until(self, look, what, seconds=60):
        try:
            return await until(look, what, seconds)
        except TimeoutError as error:
            shown = "\n\n".join(text_of(message) for message in self.workspace.messages[-12:])
            raise AssertionError(f"{error}. The channel shows:\n{shown}") from None

    async def card(self, *words, button=None, seconds=60):
        """The message itself, which later edits change in place."""

        def look():
            return next((card for card in self.cards(*words) if not button or control(card, button)), None)

        return await self.until(look, f"a card with {words} and the button {button}", seconds)

    async def shows(self, card, words, seconds=60):
        await self.until(lambda: words in text_of(card), f"the card to say {words!r}", seconds)

    async def in_thread(self, card, words):
        await self.until(lambda: words in self.thread(card), f"the thread to say {words!r}")

    async def connected(self):
        await until(lambda: self.slack.sockets, "the bot to connect")

    async def click(self, card, action, user=APPROVER, option=None):
        element = await self.until(lambda: control(card, action), f"the button {action}")
        await self.connected()
        value = option and next(
            each["value"] for each in element["options"] if each["text"]["text"] == option
        )
        await self.slack.click(card, element, user, value)

    async def choose(self, card, label, user=APPROVER):
        value = await self.until(lambda: menu_option(card, label), f"{label} in the menu", 10)
        await self.slack.click(card, control(card, "more"), user, value)

    async def modal(self, user=APPROVER):
        return await self.until(lambda: self.workspace.modals.pop(user, None), "a modal", 10)

    async def fill_in(self, card, label, entered, user=APPROVER):
        """Chooses from the overflow menu, and submits the modal that it opens."""
        await self.choose(card, label, user)
        view = await self.modal(user)
        (field,) = (block["element"] for block in view["blocks"] if block["type"] == "input")
        await self.slack.submit(view, {field["action_id"]: entered}, user)

    async def home(self, user=APPROVER):
        self.workspace.homes.pop(user, None)
        await self.slack.open_home(user)
        return await self.until(lambda: self.workspace.homes.get(user), "App Home", 10)

    async def reply_to(self, deed, user):
        before = len(self.private(user))
        await self.connected()
        await deed
        return (await self.until(lambda: self.private(user)[before:], "a private reply", 20))[0]

    async def click_for_reply(self, card, action, user=APPROVER):
        return text_of(await self.reply_to(self.click(card, action, user), user))

    async def ask(self, text, user=APPROVER):
        return text_of(await self.reply_to(self.slack.command(text, user), user))

    async def post_card(self, *words, user=APPROVER):
        """Finds the incident in `/svcat incidents`, and asks for its card."""

        async def look():
            reply = await self.reply_to(self.slack.command("incidents", user), user)
            for row in ({"blocks": [block]} for block in reply.get("blocks", [])):
                if control(row, "show") and all(word in text_of(row) for word in words):
                    return reply, control(row, "show")
            await asyncio.sleep(1)
            return None

        reply, button = await self.until(look, f"an incident with {words} and no card")
        await self.slack.click(reply, button, user)

    async def approve(self, *words, fix=""):
        if fix in QUIET_FIXES and not self.cards(*words):
            await self.post_card(*words)
        card = await self.card(*words, button=f"approve:{fix}")
        await self.click(card, f"approve:{fix}")
        return card

    async def fix(self, *words, fix=""):
        card = await self.approve(*words, fix=fix)
        # The API that blocked the namespaces is as broken as before.
        await self.shows(card, "The cause remains" if fix == "clear-namespace" else "✅ Fixed", 90)
        return card


def as_it_is_now(card):
    """A copy that no edit reaches, like the card on a phone that has been offline."""
    return copy.deepcopy(card)
