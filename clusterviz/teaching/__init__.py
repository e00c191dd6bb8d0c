"""Lessons and their files, quizzes, and the mathematics of the labs."""
