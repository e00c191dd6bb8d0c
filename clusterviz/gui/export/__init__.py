"""Export of tables, figures, animations and scripts."""
