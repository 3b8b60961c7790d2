"""Steps that keep, drop, order and multiply rows."""
