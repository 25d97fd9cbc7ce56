"""The checks of the exercises: one module a lesson, named lessonNN and found by that name."""
