"""`heldout tokens`."""

from typing import Annotated

import typer

from app.options import AsJson

commands = typer.Typer()
tokens = typer.Typer(help="Issue, list and revoke personal tokens for the HTTP API.", no_args_is_help=True)
commands.add_typer(tokens, name="tokens")


@tokens.command()
def issue(
    person: Annotated[str, typer.Argument(metavar="PERSON", help="Their Slack member id, or else a name such as ci.")],
    role: Annotated[str, typer.Option(help="member, developer, grader or custodian.")] = "developer",
    days: Annotated[int, typer.Option(min=1, max=366, help="How long it lasts.")] = 90,
    as_json: AsJson = False,
) -> None:
    """Issue a token, and print it this once.

    Use the person's Slack id where they have one, so that what they saw in Slack is known to be theirs.
    """
    from datetime import timedelta

    from app import home
    from app.terminal import note, print_json
    from heldout.config.slack import Role
    from heldout.errors import BadInput
    from heldout.wording import suggest
    from vault.seal.tokens import issue

    if role not in list(Role):
        raise BadInput(f"There is no role {role!r}. {suggest(role, map(str, Role), 'roles')}")
    token, secret = issue(home.open_workspace().vault, home.actor(), person, Role(role), timedelta(days=days))
    if as_json:
        print_json({**token.model_dump(mode="json"), "token": secret})
        return
    print(secret)
    note(f"That is the HELDOUT_TOKEN of {person}, a {role}, until {token.expires_at:%F}. It cannot be shown again.")


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List every token issued, without its secret."""
    from app import home
    from app.terminal import print_json, say, show_table
    from vault.seal.tokens import all_tokens

    workspace = home.open_workspace()
    found, now = all_tokens(workspace.vault), workspace.now()
    if as_json:
        print_json({"tokens": [{**one.model_dump(mode="json"), "state": one.state(now)} for one in found]})
    elif found:
        rows = [[one.id, one.person, one.role, f"{one.expires_at:%F}", one.state(now)] for one in found]
        show_table([["id", "person", "role", "expires", ""], *rows])
    else:
        say("There are no tokens. `heldout tokens issue PERSON` makes one.")


@tokens.command()
def revoke(
    which: Annotated[str, typer.Argument(metavar="ID_OR_PERSON", help="One token's id, or a person for all theirs.")],
    as_json: AsJson = False,
) -> None:
    """Revoke a token, with effect from its next request."""
    from app import home
    from app.terminal import print_json, say
    from heldout.wording import count
    from vault.seal.tokens import revoke

    revoked = revoke(home.open_workspace().vault, home.actor(), which)
    if as_json:
        print_json({"revoked": [token.id for token in revoked]})
    else:
        say(f"Revoked {count(len(revoked), 'token')}.")
