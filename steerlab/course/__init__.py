"""The course's exercise checks, and the students' copies of its lessons."""

from .checking import check, exercise_ids, results

__all__ = ["check", "exercise_ids", "results"]
