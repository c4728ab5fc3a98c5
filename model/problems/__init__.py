"""What a team optimises: problems, the game that pays for them, and their exact optima."""
