"""Scoring one output against one case. Nothing here calls a model."""

from heldout.checks.advice import warnings
from heldout.checks.references import reference_problems, reference_warnings
from heldout.checks.rubric import rubric_score

__all__ = ["reference_problems", "reference_warnings", "rubric_score", "warnings"]
