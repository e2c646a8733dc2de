"""An earlier path of `bot.diagnosis.declarative.compiler`."""

from bot.diagnosis.declarative.compiler import *  # noqa: F403
