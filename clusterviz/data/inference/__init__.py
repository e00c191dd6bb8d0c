"""Type and role inference, shared by every source of tables."""
