import typer

from app.options import AsJson

commands = typer.Typer()


@commands.command()
def doctor(as_json: AsJson = False) -> None:
    """Check the set-up, and give the fix for whatever is wrong.

    Each model is asked one short made-up question. Exits 1 when something needs fixing.
    """
    import os
    from dataclasses import asdict

    from app.doctor import examine
    from app.terminal import print_json, say
    from heldout.errors import VerificationFailed
    from heldout.wording import count

    findings = list(examine(dict(os.environ)))
    if as_json:
        print_json({"checks": [asdict(finding) for finding in findings]})
    for finding in () if as_json else findings:
        say(f"{'FIX' if finding.fix else 'ok '}  {finding.subject}: {finding.detail}", "red" if finding.fix else None)
        if finding.fix:
            say(f"     {finding.fix}")
    if failed := sum(finding.fix is not None for finding in findings):
        raise VerificationFailed(f"{count(failed, 'check')} of {len(findings)} failed.")
