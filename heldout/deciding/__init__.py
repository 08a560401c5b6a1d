"""From evidence to a verdict."""

from heldout.deciding.comparing import head_to_head
from heldout.deciding.picking import decide

__all__ = ["decide", "head_to_head"]
