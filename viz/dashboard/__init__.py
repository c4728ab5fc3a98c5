"""The dashboard. The browser asks and draws; a `Session` on the server answers."""
