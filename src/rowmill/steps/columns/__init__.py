"""Steps that make, name and arrange columns."""
