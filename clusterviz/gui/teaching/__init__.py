"""Widgets for lessons, quizzes, labs and presentations."""
