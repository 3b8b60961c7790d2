"""Steps that read and translate values."""
