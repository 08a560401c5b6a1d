"""Telling a custodian what an import or an acceptance did."""

from app.terminal import note, warn
from heldout.case import Added
from heldout.config import Suite
from heldout.wording import count


def outcome(added: Added, suite_name: str) -> str:
    sides = f": {added.open:,} open, {added.sealed:,} sealed" if added.added else ""
    sentences = [f"Added {count(added.added, 'case')} to {suite_name}{sides}."]
    if added.skipped:
        sentences.append(f"Skipped {count(added.skipped, 'exact repeat')}.")
    if added.waiting:
        sentences.append(f"{count(added.waiting, 'sealed case')} will count once there are enough to fill a batch.")
    return " ".join(sentences)


def advise(added: Added, suite: Suite) -> None:
    if added.near_duplicates:
        note(f"{count(added.near_duplicates, 'case')} closely resembled another, and went to the same side.")
    if added.straddling:
        warn(
            f"{count(added.straddling, 'new case')} resembled a case on the other side, and could not join it. "
            "Consider `heldout retire` for the sealed matter."
        )
    if added.open and suite.sealed_share < 1:
        note("Verdicts rest on sealed cases. If nobody will tune a prompt, seal them all: set `sealed_share: 1`.")
    if added.sealed:
        note("Keep the source files away from prompt developers: they hold the sealed cases.")
