"""A file per subcommand: parse, call, print. Heavy modules are imported inside the bodies."""
