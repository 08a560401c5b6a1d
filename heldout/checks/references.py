"""What is wrong with a case's references, found at import. No message quotes the case."""

from heldout.case import Case
from heldout.config import Suite


def reference_problems(case: Case, suite: Suite) -> list[str]:
    """Reasons to refuse the case."""
    if case.expected is None and not case.rubric and not case.checks:
        return ["It has nothing to check. Give it an expected answer or a rubric."]
    return []


def reference_warnings(case: Case, suite: Suite) -> list[str]:
    """What the person importing should know, though the case can be scored."""
    return []
