"""The last look before sealing. It reads the finished case, and trusts nothing about how that was made."""

from anonymise import answers
from anonymise.folding import fold
from anonymise.matter import Matter
from anonymise.texts import Place, texts_of
from heldout.case import Case


def find_problem(original: Case, anonymised: Case, matter: Matter) -> str | None:
    """Why the case must not be sealed, in words that quote none of it."""
    return _surviving_identifier(anonymised, matter) or _lost_answer(original, anonymised)


def _surviving_identifier(case: Case, matter: Matter) -> str | None:
    names = [(name, Place.KEY, "column name") for name in (case.input_name, *case.variables)]
    roles = [(message.role, Place.KEY, "message role") for message in case.messages]
    for text, place, label in (*texts_of(case), *names, *roles):
        if not matter.is_field_name(text, place) and (survivors := matter.occurrences(fold(text))):
            kind = survivors[0].kind.lower().replace("_", " ")
            return f"an identifier ({kind}) would survive in its {label}. Reword that, or list the term under `keep`"
    return None


def _lost_answer(original: Case, anonymised: Case) -> str | None:
    if original == anonymised:
        return None
    before, after = _answers_in_input(original), _answers_in_input(anonymised)
    if len(before) != len(after) or any(was and not still for was, still in zip(before, after, strict=True)):
        return "its expected answer would no longer be in its input. List the answer under `keep` or under `redact`"
    return None


def _answers_in_input(case: Case) -> list[bool]:
    texts = texts_of(case)
    return answers.present(
        [text for text, place, _ in texts if place is Place.ANSWER],
        [text for text, place, _ in texts if place is Place.INPUT],
    )
