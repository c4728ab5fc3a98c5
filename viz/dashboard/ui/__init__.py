"""The pages, as Solara components. They show a `Viewer`, its `Desk` and its `Bench`."""
