"""Simulated models for the demo: a few rules each, which see nothing but the messages that they are sent."""

import json
import re
from collections.abc import Callable
from typing import Any

from app.demo import reviewers
from app.demo.judge import judge

Messages = list[dict[str, Any]]

_EMPLOYER = re.compile(r"^(?:Employer|Issued by): (.+)$", re.MULTILINE)
_AMOUNT = re.compile(r"\d{1,3}(?:[,٬]\d{3}){2,}")
_EARNINGS = re.compile(r"^total earnings \.+ (\S+)", re.MULTILINE)
_NET_PAY_LABEL = re.compile(r"^(?:Net pay|amount payable)", re.MULTILINE | re.IGNORECASE)


def small(messages: Messages) -> str:
    """Cannot read Persian digits, and says so. Where the label is smudged, it makes up a likely amount."""
    slip = _prompt(messages)
    if reviewers.is_legal_work(slip):
        return reviewers.careless(slip)
    net_pay = _net_pay(slip)
    if not net_pay.isascii():
        return _as_json(None, slip)
    if net_pay and not _NET_PAY_LABEL.search(slip):
        return _as_json(_whole(net_pay) + 900_000, slip)
    return _as_json(_whole(net_pay), slip)


def mid(messages: Messages) -> str:
    slip = _prompt(messages)
    if reviewers.is_legal_work(slip):
        return reviewers.competent(slip)
    return f"```json\n{_as_json(_net_pay(slip) or None, slip)}\n```"


def degraded_mid(messages: Messages) -> str:
    """Mid after a silent update: on slips laid out as a table, it gives the earnings before deductions."""
    slip = _prompt(messages)
    earnings = _EARNINGS.search(slip)
    return _as_json(earnings[1], slip) if earnings else mid(messages)


def large(messages: Messages) -> str:
    slip = _prompt(messages)
    if reviewers.is_legal_work(slip):
        return reviewers.thorough(slip)
    answer = _as_json(_whole(_net_pay(slip)), slip)
    return f"<think>The last amount is what remains after deductions.</think>\nHere are the two fields:\n{answer}"


SIMULATED: dict[str, Callable[[Messages], str]] = {"small": small, "mid": mid, "large": large, "judge": judge}


def _prompt(messages: Messages) -> str:
    return "\n\n".join(str(message["content"]) for message in messages)


def _net_pay(slip: str) -> str:
    amounts: list[str] = _AMOUNT.findall(slip)
    return amounts[-1] if amounts else ""


def _whole(amount: str) -> int:
    return int(re.sub(r"\D", "", amount) or 0)


def _as_json(net_pay: int | str | None, slip: str) -> str:
    employer = _EMPLOYER.search(slip)
    return json.dumps({"net_pay": net_pay, "employer": employer[1] if employer else None}, ensure_ascii=False)
