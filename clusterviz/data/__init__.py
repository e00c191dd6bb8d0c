"""Reading and generating tables, and converting them to features."""
