import pytest

from heldout.checks.clauses import Alignment

TERM = "1. Term. This agreement lasts for ten years from the day on which it is signed."
AUDIT = "(a) The buyer may inspect the seller's books once a year, on a week's notice."
LAW = "3. Law. The courts of Ruritania decide any quarrel that comes of this agreement."
DRAFT = "\n\n".join(["Supply agreement", TERM, "2. Audit", AUDIT, LAW, "Signed by both parties"])
POINT = "Leave the clause beginning “(a) The buyer may inspect the” as it is."
SHORTER = "- Clause 1: replace “ten years” with “two years”."


@pytest.mark.parametrize(
    "output",
    [
        SHORTER,
        f"## Proposed changes\n{SHORTER}\nReplace “courts of Ruritania” with “courts of England”.",
        DRAFT.replace("ten years", "two years"),
        DRAFT.replace("2. Audit", "**2. Audit**"),
    ],
)
def test_a_clause_that_is_plainly_untouched_needs_no_judge(output):
    assert Alignment(DRAFT, output).plainly_leaves_alone(POINT)


@pytest.mark.parametrize(
    "output",
    [
        *["Delete clause 2.", "Delete clauses 1 to 3.", "Delete clauses 1 and 2.", "Streichen Sie die Buchprüfung."],
        *[f"{SHORTER} Drop the audits.", f"{SHORTER} Delete everything else.", f"{SHORTER}\nStop them snooping."],
        *[f"{SHORTER} Then stop the buyer inspecting.", f"Delete this:\n{AUDIT}", AUDIT, f"Changes:\n{AUDIT}"],
        *[DRAFT.replace(AUDIT, new) for new in ("", f"~~{AUDIT}~~", AUDIT.replace("may", "may not"), f"{AUDIT} No.")],
        *[f"{DRAFT}\nClause 2 does not apply.", DRAFT.replace("is signed", "is signed, and overrides clause 2")],
    ],
)
def test_anything_less_is_for_the_judge(output):
    assert not Alignment(DRAFT, output).plainly_leaves_alone(POINT)


def test_a_point_finds_its_clause_and_what_the_output_says_of_it():
    alignment = Alignment(DRAFT, f"{SHORTER}\nClause 3 is fine.")
    named = "In the clause beginning “1. Term. This agreement lasts for”: replace “ten” with “three”."
    for point in (named, "Shortens clause 1", "Objects to “lasts for ten years”"):
        assert [one.text for one in alignment.passages_on(point)] == [SHORTER]
    assert alignment.clause_of("Is polite") is None


@pytest.mark.parametrize(
    ("on_it", "rest"),
    [
        (["1. **Clause 1.** Too long.", "Ask for two years."], "2. **Secrecy.** Add a duty of confidence."),
        (["### Clause 1", "**Problem:** too long.", "1. Ask for two years."], "### Secrecy\nAdd a duty of confidence."),
        (["| 1 | ten years | two years |"], "| 3 | Ruritania | England |"),
    ],
)
def test_what_a_review_says_of_a_clause_ends_at_its_next_item(on_it, rest):
    alignment = Alignment(DRAFT, "\n".join([*on_it, rest]))
    assert [one.text for one in alignment.passages_on("Shortens clause 1")] == on_it


def test_a_line_that_cites_no_clause_is_found_by_its_rarer_words():
    alignment = Alignment(DRAFT, "Two years is enough.\nThey should not get to inspect our books.")
    assert alignment.nearest_to(POINT).text == "They should not get to inspect our books."
    assert alignment.nearest_to("Moves clause 3 to London") is None


def test_a_name_may_hold_quotation_marks():
    draft = "1. “Goods” means the apples.\n1. “Goods” means the pears as well."
    clause = Alignment(draft, "").clause_of("Leave the clause beginning “1. “Goods” means the pears” as it is.")
    assert clause.place == 1


def test_only_copies_of_other_clauses_are_left_out_of_a_rewritten_document():
    alignment = Alignment(DRAFT, DRAFT.replace("ten years", "two years"))

    shown = alignment.output_on([POINT])

    assert ("two years" in shown, AUDIT in shown, LAW in shown) == (True, True, False)
    assert LAW in alignment.output_on([POINT, "Is polite"])
    assert LAW in alignment.output_on([f"Delete the clause “{AUDIT} / {LAW}”, as clause 1 covers it"])


def test_a_clause_comes_with_those_that_it_cites_and_the_terms_that_it_uses():
    books = "4. “Books” means the ledgers and the invoices of the last six years."
    draft = f"{DRAFT}\n{books}".replace("seller's books", "Books under clause 3")

    shown = Alignment(draft, "").document_on(POINT)

    assert (books in shown, LAW in shown, TERM in shown) == (True, True, False)
