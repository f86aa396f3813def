"""The `wordvane` command. Only this package prints or exits.

- `app.py` lists the commands, and turns errors into messages and exit statuses.
- `commands/` has a file for each command. A command checks its options, calls the library, and shows the result.
- `shared/` has the options and the printing that several commands use.

Modules here import NumPy and the heavier parts of the library inside their functions, so that `--help` starts quickly.
"""
