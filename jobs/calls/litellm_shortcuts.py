"""Switching off two parts of litellm that take a third of each call, and have no setting.

Both reach into its internals. A release that lacks them is slower, and no less right.
"""

from contextlib import suppress
from contextvars import ContextVar
from typing import Any

_wants_price: ContextVar[bool] = ContextVar("wants_price", default=True)
_skips_logging: ContextVar[bool] = ContextVar("skips_logging")

with suppress(ImportError):
    # Otherwise each prompt and answer is copied into a record for callbacks, of which there are none.
    from litellm._internal_context import is_internal_call

    _skips_logging = is_internal_call

with suppress(ImportError, AttributeError):
    from litellm.litellm_core_utils.litellm_logging import Logging

    _price = Logging.response_cost_calculator

    def _price_if_wanted(*arguments: Any, **keywords: Any) -> Any:
        return _price(*arguments, **keywords) if _wants_price.get() else None

    Logging.response_cost_calculator = _price_if_wanted


def take_shortcuts(*, wants_price: bool) -> None:
    """Holds for the calls that this task makes next."""
    _skips_logging.set(True)
    _wants_price.set(wants_price)
