"""What the controls do: the only code that changes the workspace."""
