"""Steps that reshape and combine tables."""
