"""An earlier path of `bot.playbook.commands`."""

from bot.playbook import commands

command = commands.command
describe = commands.describe
get = commands.get
logs = commands.logs
type_name = commands.type_name
