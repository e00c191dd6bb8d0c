"""Shared GUI infrastructure: the theme, basic widgets, dialogs, icons and task executors."""
