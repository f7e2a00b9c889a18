"""Makes `man/` and `completions/` from the command definitions. `make manual` runs it."""
