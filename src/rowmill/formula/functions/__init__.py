"""The functions of formulas, by topic."""
