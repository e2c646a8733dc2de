"""An earlier path of `bot.diagnosis.declarative`."""
