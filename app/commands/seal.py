"""`heldout seal`, `heldout exposures` and `heldout probe`."""

from typing import Annotated

import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()


@commands.command()
def seal(suite: SuiteName, as_json: AsJson = False) -> None:
    """Show the health of a suite's seal: tries left, exposures, age and the last probe."""
    from datetime import UTC, datetime

    from app.api.operation import OfSuite
    from app.api.operations.seal import seal
    from app.terminal import print_json, say, show_table, warn

    health, now = seal(OfSuite(suite=suite)), datetime.now(UTC)
    for quotation in health.quotations:
        warn(quotation.warning)
    if as_json:
        print_json(health)
        return
    say("\n".join(health.summary(now)) + "\n")
    if health.exposures:
        show_table(health.table(now))
        say()
    say("\n".join(health.footnotes(now)))


@commands.command()
def exposures(suite: SuiteName, as_json: AsJson = False) -> None:
    """List which person and which provider saw which sealed case, and when."""
    from app.api.operation import OfSuite
    from app.api.operations.seal import exposures
    from app.terminal import print_json, say, show_table

    ledger = exposures(OfSuite(suite=suite))
    if as_json:
        print_json({"exposures": [one.model_dump(mode="json") for one in ledger]})
    elif ledger:
        rows = [
            [one.case, one.viewer, one.kind, f"{one.first_at:%F %R}", f"{one.last_at:%F %R}", f"{one.times:,}"]
            for one in ledger
        ]
        show_table([["case", "seen by", "", "first (UTC)", "last (UTC)", "times"], *rows])
    else:
        say(f"{suite} has no sealed case that anyone has seen.")


@commands.command()
def probe(
    suite: SuiteName,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="NAME", help="Repeatable. By default, the suite's candidates and judges."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check whether a model can recite a suite's canary or its sealed cases.

    Exits 1 when one can, and 3 when one could not be probed. A clean probe proves nothing.
    """
    from app import home
    from app.terminal import print_json, say
    from heldout.errors import CouldNotMeasure, VerificationFailed
    from heldout.seal.probes import CAVEAT, Sign
    from heldout.wording import listed

    workspace = home.open_workspace()
    from jobs.seal.probing import probe_suite

    probes = probe_suite(workspace, suite, home.actor(), models or ())
    if as_json:
        print_json({"suite": suite, "probes": [one.model_dump(mode="json") for one in probes], "caveat": CAVEAT})
    else:
        say("\n".join([*(one.finding for one in probes), CAVEAT]))
    if flagged := [one.model for one in probes if one.outcome == Sign.CONTAMINATED]:
        raise VerificationFailed(
            f"Do not trust the scores of {listed(flagged)} on {suite}. Add fresh cases, and retire those already sent."
        )
    if missed := [one.model for one in probes if one.outcome == Sign.UNMEASURED]:
        raise CouldNotMeasure(f"{listed(missed)} could not be probed.")
