"""An earlier path of `bot.diagnosis.declarative.fixes`."""

from bot.diagnosis.declarative.fixes import *  # noqa: F403
