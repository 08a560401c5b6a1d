"""The `text` check."""

from pydantic import JsonValue

from heldout.checks.mark import PASS, WRONG, Context, Mark
from heldout.checks.normal import as_text, folded


def check_text(answer: JsonValue, reference: JsonValue, context: Context) -> Mark:
    given, right = (folded(as_text(value)).strip("\"'. ") for value in (answer, reference))
    return PASS if given == right else WRONG
