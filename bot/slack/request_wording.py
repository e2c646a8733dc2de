"""How a request's run went, the same on its card and in its thread. Nothing failed, so nothing is "fixed"."""

OUTCOMES = {
    "running": "⏳ Running",
    "verifying": "⏳ Applied, now checking that it holds",
    "holding": "👀 Holding so far",
    "fixed": "✅ Done, and seen to hold",
    "ineffective": "⚠️ It was applied, but did not work out",
    "unverified": "❔ It was applied, but is not seen to hold",
    "refused": "🛑 Nothing ran, because the plan no longer holds",
    "failed": "⛔ It stopped part-way",
    "interrupted": "⛔ It was interrupted, and the rest needs a new request",
    "undone": "↩️ Undone",
}
