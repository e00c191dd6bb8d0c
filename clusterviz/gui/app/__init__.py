"""The main window, its menus, application startup and process-wide configuration."""
