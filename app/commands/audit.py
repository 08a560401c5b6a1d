"""`heldout audit`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from app.options import AsJson

commands = typer.Typer()
audit = typer.Typer(help="Read and check the audit log.", no_args_is_help=True)
commands.add_typer(audit, name="audit")

_PROBLEMS_SHOWN = 50
_IDS_SHOWN = 3


@audit.command()
def show(
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only this suite's entries.")] = None,
    actor: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this person did.")] = None,
    action: Annotated[str | None, typer.Option(metavar="WORD", help="Only actions such as read or erase.")] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Only entries that name this case.")] = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="In UTC.")] = None,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="How many of the newest; 0 for all.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List who did what, oldest first. `audit verify` checks that the entries are genuine."""
    from app.custody import custodian
    from app.terminal import note, print_json, say
    from vault.custody.log import Wanted, entries

    wanted = Wanted(actor, action, suite, case, since and since.replace(tzinfo=UTC))
    found = entries(custodian.open_vault(), wanted, limit or None)
    if as_json:
        print_json({"entries": [entry.model_dump(mode="json") for entry in found]})
    elif not found:
        say("No entry matches.")
    for entry in () if as_json else found:
        details = " ".join(
            f"{name}={_brief(value)}" for name, value in entry.details.items() if value not in (None, [])
        )
        line = f"{entry.number:>6}  {entry.at:%F %T}  {entry.actor}  {entry.action}  {details}"
        say(line.replace("\n", " ").rstrip())
    if found and len(found) == limit:
        note(f"These are the newest {limit:,}. `--limit 0` gives them all.")


@audit.command()
def verify(
    head: Annotated[str | None, typer.Option("--head", metavar="HEAD", help="A head from Slack.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check the audit log, open every record, and account for every case.

    Exits 1 if anything was altered or is missing. Only a head that was posted earlier can show that the log's end was
    cut off.
    """
    from app.custody import custodian
    from app.terminal import note, print_json, progress, say
    from heldout.errors import VerificationFailed
    from heldout.wording import count, listed
    from vault.custody import verifying
    from vault.custody.heads import Head

    posted = None if head is None else Head.parse(head)
    with progress("Opening records") as advance:
        found = verifying.verify(custodian.open_vault(), posted, advance)
    if as_json:
        print_json(found)
    elif found.ok:
        say(f"Verified {count(found.entries, 'audit entry', 'audit entries')} and {count(found.records, 'record')}.")
        if posted:
            say(f"The log still holds entry {posted.number:,} as it was posted.")
        say(f"Head: {found.head}")
    else:
        say("\n".join(found.problems[:_PROBLEMS_SHOWN]))
    if found.restores:
        note(f"A restore from a backup is declared at entry {listed(map(str, found.restores))}.")
    if not found.ok:
        more = " --json lists them all." if len(found.problems) > _PROBLEMS_SHOWN and not as_json else ""
        problems = count(len(found.problems), "problem")
        raise VerificationFailed(f"Found {problems}. Keep the database as evidence, and restore a backup.{more}")
    if not posted:
        note("Entries cut from the log's end would not show. Give the newest head from Slack with --head.")


def _brief(value: object) -> str:
    if isinstance(value, list):
        more = f",+{len(value) - _IDS_SHOWN}" if len(value) > _IDS_SHOWN else ""
        return ",".join(map(str, value[:_IDS_SHOWN])) + more
    return repr(value) if isinstance(value, str) and " " in value else str(value)
