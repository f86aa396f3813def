"""The command. Only this package prints or exits."""
