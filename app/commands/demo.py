from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def demo(
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="NAME", help="A real model, by its litellm name. Repeat it for several."),
    ] = None,
    keep: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Work in this new folder, and keep it.")] = None,
) -> None:
    """Play the whole story in a scratch folder, with no account or key."""
    from tempfile import TemporaryDirectory

    from app.demo.story import tell
    from heldout.errors import BadInput

    if keep is None:
        with TemporaryDirectory(prefix="heldout-demo-") as scratch:
            tell(Path(scratch), models or ())
        return
    try:
        keep.mkdir(parents=True)
    except OSError as error:
        raise BadInput(f"Cannot make {keep}: {error.strerror}. Name a new folder.") from None
    tell(keep.absolute(), models or ())
