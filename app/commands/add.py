"""`heldout add`."""

import typer

from app.options import AsJson, SuiteName
from app.options import files as option

commands = typer.Typer()


@commands.command()
def add(
    suite_name: SuiteName,
    files: option.Files,
    inputs: option.InputColumns = None,
    expected: option.ExpectedColumns = None,
    matter: option.MatterColumn = None,
    sheet: option.Sheet = None,
    encoding: option.Encoding = "utf-8",
    dry_run: option.DryRun = False,
    yes: option.Yes = False,
    no_anonymise: option.NoAnonymise = False,
    keep: option.Keep = None,
    redact: option.Redact = None,
    scans_as_is: option.ScansAsIs = None,
    edit_rubrics: option.EditRubrics = False,
    as_json: AsJson = False,
) -> None:
    """Turn finished work into cases, and seal a share.

    Reads the files, anonymises them, shows the changes, splits by matter and seals. Either every case is added or none
    is. An exact repeat, also of an earlier import, is skipped and counted.
    """
    from functools import partial

    from app import home
    from app.importing.note_drafting import draft_rubrics
    from app.importing.preparing import Handling, prepare, read_for
    from app.terminal import print_json, say
    from app.views.added import advise, outcome
    from heldout.wording import count
    from intake import ReadOptions
    from vault.placing.adding import add_cases
    from vault.placing.repeats import not_yet_added

    suite = home.config().suite(suite_name)
    handling = Handling(not yes, not no_anonymise, keep or (), redact or (), scans_as_is, edit_rubrics)
    options = ReadOptions(tuple(inputs or ()), tuple(expected or ()), matter, encoding, sheet)
    if dry_run:
        reading = read_for(suite, files, options)
        if as_json:
            print_json({"added": 0, "open": 0, "sealed": 0, "skipped": 0, **reading.summary()})
        else:
            say(f"Read {count(len(reading.cases), 'case')}. Nothing was stored.")
        return
    workspace = home.open_workspace()  # first, so that a wrong keyring does not waste a review
    cases = read_for(suite, files, options).cases
    fresh = not_yet_added(workspace.vault, suite_name, cases)
    incoming = prepare(fresh, suite, handling, partial(draft_rubrics, workspace, home.actor(), suite))
    added = add_cases(workspace.vault, suite_name, suite, incoming, home.actor(), statement=scans_as_is)
    added = added.model_copy(update={"skipped": added.skipped + len(cases) - len(fresh)})
    if as_json:
        print_json(added)
    else:
        say(outcome(added, suite_name))
    advise(added, suite)
