"""The files that users bring and take away: problems, graphs, tables and TOML."""
