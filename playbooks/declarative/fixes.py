"""An earlier path of `bot.diagnosis.declarative.fixes`."""

from bot.diagnosis.declarative.fixes import *  # noqa: F403
from bot.playbook import NoFix

NotOffered = NoFix
