"""An earlier path of `bot.diagnosis.declarative.form`."""

from bot.diagnosis.declarative.form import *  # noqa: F403
