"""A verdict in words. The terminal, Slack and the report all show these."""

from heldout.answer.breakdown import breakdown, details
from heldout.answer.decision import headline, table
from heldout.answer.notes import footnotes

__all__ = ["breakdown", "details", "footnotes", "headline", "table"]
