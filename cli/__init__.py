"""The `coordlab` command. Each subcommand parses, calls and prints; heavy imports wait for it."""
