"""Scoring one output against one case. Nothing here calls a model."""

from heldout.checks.references import reference_problems, reference_warnings

__all__ = ["reference_problems", "reference_warnings"]
