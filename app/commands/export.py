import typer

from app.options import AsJson, SuiteName

commands = typer.Typer()


@commands.command()
def export(suite: SuiteName, as_json: AsJson = True) -> None:
    """Print a suite's open cases as JSON Lines."""
    from app.api.operation import OfSuite
    from app.api.operations.export import export
    from app.terminal import print_json

    for record in export(OfSuite(suite=suite)):
        print_json(record)
