"""Formulas: Python expression syntax, parsed with `ast` and compiled to Polars. Nothing is ever evaluated."""
