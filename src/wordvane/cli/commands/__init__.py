"""One file for each command. `wordvane hit-rate` is the function `hit_rate` in hit_rate.py.

A file whose command has subcommands defines `SUBCOMMANDS` instead, with the function for each name. Either way, the
command also needs a line in `COMMANDS` in ../app.py.

Typer makes options of a function's parameters, and prints its docstring as the help.
"""
