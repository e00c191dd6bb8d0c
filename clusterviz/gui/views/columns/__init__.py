"""The view of all columns, with their distributions and the advice on preparing them."""
