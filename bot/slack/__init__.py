"""Cards, buttons, commands and their delivery."""
