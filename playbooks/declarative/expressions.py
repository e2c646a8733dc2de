"""An earlier path of `bot.diagnosis.declarative.expressions`."""

from bot.diagnosis.declarative.expressions import *  # noqa: F403
