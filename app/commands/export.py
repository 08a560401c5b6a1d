import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()


@commands.command()
def export(suite: SuiteName, as_json: AsJson = True) -> None:
    """Print a suite's open cases as JSON Lines."""
    from app import home
    from app.terminal import print_json
    from intake import as_record
    from vault.gate import open_cases

    workspace = home.open_workspace()
    workspace.config.suite(suite)
    for facts, case in open_cases(workspace.vault, suite):
        print_json({"id": facts.id, **as_record(case)})
