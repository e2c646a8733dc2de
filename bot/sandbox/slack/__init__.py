"""A stand-in for Slack. It shares no code with the bot's side, so that each checks the other."""
