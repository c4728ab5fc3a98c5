"""What a team optimises: the built-in problems, users' files, and their exact optima."""
