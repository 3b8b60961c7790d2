"""Looks at cells and says what they hold and which steps would help."""
