"""Steps that cut, join and tidy text."""
