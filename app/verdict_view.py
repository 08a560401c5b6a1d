"""A verdict in the terminal."""

from datetime import datetime

from app.terminal import print_json, say, show_table
from heldout import answer
from heldout.verdict import Verdict


def show_verdict(verdict: Verdict, now: datetime, *, as_json: bool = False) -> None:
    if as_json:
        print_json(verdict)
        return
    say(answer.headline(verdict), style="bold")
    if verdict.candidates:
        say()
        show_table(answer.table(verdict))
        say()
    for footnote in answer.footnotes(verdict, now):
        say(footnote)
