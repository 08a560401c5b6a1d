import os
from pathlib import Path

import typer

from app.options import AsJson

commands = typer.Typer()

_IGNORED = (b"heldout.keyring*", b"heldout*.db", b"heldout*.db-*")


@commands.command()
def init(as_json: AsJson = False) -> None:
    """Make the keyring, the database and a commented heldout.yaml.

    They go in HELDOUT_HOME, or else the current folder. Whatever is there already is left as it is.
    """
    from importlib.resources import files

    from app import home
    from app.terminal import print_json, say
    from heldout.errors import BadInput
    from vault.store import Vault, create_vault

    home.refuse_on_a_laptop()
    try:
        home.folder().mkdir(parents=True, exist_ok=True)
        if os.access(home.folder(), os.W_OK):  # a deployment may mount its configuration read-only
            _ignore_secrets(home.folder() / ".gitignore")
        if not home.config_path().exists():
            home.config_path().write_bytes(files("app").joinpath("starter.yaml").read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot write in {home.folder()}: {error.strerror}. Choose another HELDOUT_HOME.") from None
    created = create_vault(home.database_url(), home.keyring_path())
    Vault(home.database_url(), home.keyring_path()).close()  # an existing vault must fit its keyring
    if as_json:
        print_json({"created": created, "home": str(home.folder())})
    elif created:
        say(f"Made a vault. Its keyring is {home.keyring_path()}.")
        say(
            "Keep it from prompt developers. Without it nothing can be read, so make a recovery key: heldout keys enrol"
        )
        say(f"Next, list your models and a suite in {home.config_path()}, then run `heldout add SUITE FILE`.")
    else:
        say("There is a vault here already. Nothing was changed.")


def _ignore_secrets(path: Path) -> None:
    present = path.read_bytes().splitlines() if path.exists() else []
    if missing := [pattern for pattern in _IGNORED if pattern not in present]:
        path.write_bytes(b"\n".join([*present, *missing, b""]))
