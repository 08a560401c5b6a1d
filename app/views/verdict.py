"""A verdict or a comparison in the terminal."""

from collections.abc import Sequence
from datetime import datetime

from app.terminal import print_json, say, show_table
from heldout import answer
from heldout.answer import comparison
from heldout.verdict import HeadToHead, Verdict


def show_verdict(verdict: Verdict, now: datetime, *, as_json: bool = False, details: bool = False) -> None:
    if as_json:
        print_json(verdict)
        return
    footnotes = answer.footnotes(verdict, now)
    _show(answer.headline(verdict), verdict.warnings, answer.table(verdict), footnotes)
    if not details:
        return
    for table in answer.breakdown(verdict):
        say(f"\n{table.title}", style="bold")
        show_table(table.rows)
    if more := [detail for detail in answer.details(verdict) if detail not in footnotes]:
        say("\n".join(["", *more]))


def show_comparison(compared: HeadToHead, now: datetime, *, as_json: bool = False) -> None:
    if as_json:
        print_json(compared)
        return
    _show(
        comparison.headline(compared),
        compared.warnings,
        comparison.table(compared),
        comparison.footnotes(compared, now),
    )


def _show(headline: str, warnings: Sequence[str], table: list[list[str]], footnotes: Sequence[str]) -> None:
    say(headline, style="bold")
    for warning in warnings:
        say(warning, style="yellow")
    if len(table) > 1:
        say()
        show_table(table)
        say()
    for footnote in footnotes:
        say(footnote)
