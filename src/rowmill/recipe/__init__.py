"""Recipes: loading, validating and saving them."""
