"""The commands, and all that stands between source files and a running program."""
