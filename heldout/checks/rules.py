"""Applying a check that needs no judge."""

from heldout.checks.fields import field_in, look_up
from heldout.checks.mark import PASS, Context, Mark, NoAnswer, Unscorable
from heldout.checks.number import check_number
from heldout.checks.patterns import first_match
from heldout.checks.text import check_text


def apply_rule(output: str, context: Context) -> Mark | None:
    capability, reference = context.capability, context.case.expected
    if capability.field and isinstance(reference, dict):
        reference = next(iter(look_up(reference, capability.field)), None)
    if reference is None:
        return None
    check = check_number if capability.check in ("number", "grounded") else check_text
    try:
        answer = field_in(output, capability.field) if capability.field else output
        if capability.extract and (answer := first_match(capability.extract, str(answer))) is None:
            raise NoAnswer("`extract` matches nothing in the output.")
        accepted = reference if isinstance(reference, list) else [reference]
        return max((check(answer, right, context) for right in accepted), key=lambda mark: mark.score or 0)
    except NoAnswer as miss:
        return PASS if capability.check == "grounded" else Mark(0.0, str(miss))
    except Unscorable as problem:
        return Mark(None, str(problem))
