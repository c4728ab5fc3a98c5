"""Pictures: the dashboard in the browser, and matplotlib figures, films and reports."""
