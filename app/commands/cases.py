"""`heldout cases`."""

from typing import TYPE_CHECKING

import typer

from app.options import AsJson, SuiteName

if TYPE_CHECKING:
    from app.importing.stocktaking import Stock

commands = typer.Typer()

_TAGS_SHOWN = 40


@commands.command()
def cases(suite_name: SuiteName, as_json: AsJson = False) -> None:
    """Count a suite's cases by side and tag, and say what it lacks."""
    from app import home
    from app.importing.stocktaking import take_stock
    from app.terminal import print_json, say

    workspace = home.open_workspace()
    stock = take_stock(workspace.vault, suite_name, workspace.config.suite(suite_name))
    if as_json:
        print_json(stock)
    else:
        say("\n\n".join("\n".join(lines) for lines in (_counts(stock), _margins(stock), _advice(stock)) if lines))


def _counts(stock: "Stock") -> list[str]:
    from heldout.wording import count

    total = stock.open + stock.sealed
    if not total:
        return [f"{stock.suite} has no cases yet."]
    commonest = sorted(stock.tags, key=lambda tag: -stock.tags[tag].open - stock.tags[tag].sealed)[:_TAGS_SHOWN]
    rows = [("", "open", "sealed"), ("all", f"{stock.open:,}", f"{stock.sealed:,}")]
    rows += [(tag, f"{stock.tags[tag].open:,}", f"{stock.tags[tag].sealed:,}") for tag in sorted(commonest)]
    width = max(len(row[0]) for row in rows)
    lines = [f"{stock.suite}: {count(total, 'case')} from {count(stock.matters, 'matter')}"]
    lines += [f"  {tag:<{width}}  {opened:>7}  {sealed:>7}" for tag, opened, sealed in rows]
    if rare := stock.unnamed_tags + len(stock.tags) - len(commonest):
        lines.append(f"Not shown: {count(rare, 'rare tag')}.")
    if stock.waiting:
        lines.append(f"Waiting to fill a batch: {count(stock.waiting, 'sealed case')}.")
    if stock.not_anonymised:
        lines.append(f"Not anonymised: {count(stock.not_anonymised, 'case')}.")
    if stock.model_labelled:
        lines.append(f"Model-labelled, and approved by no person: {count(stock.model_labelled, 'rubric')}.")
    return lines


def _margins(stock: "Stock") -> list[str]:
    from heldout.wording import count, percent

    sealed = count(stock.sealed - stock.waiting, "sealed case")
    return [
        f"On {sealed}, a score of {percent(margin.score)} means {percent(margin.low)[:-1]}–{percent(margin.high)}."
        for margin in stock.margins
    ]


def _advice(stock: "Stock") -> list[str]:
    return [f"- {sentence}" for sentence in stock.advice]
