from pydantic import JsonValue

from app.api.operation import Caller, OfSuite, operation
from heldout.config.slack import Role
from intake import as_record
from vault.gate import open_cases


@operation("export", Role.DEVELOPER)
def export(caller: Caller, asked: OfSuite) -> list[dict[str, JsonValue]]:
    caller.workspace.config.suite(asked.suite)
    return [{"id": facts.id, **as_record(case)} for facts, case in open_cases(caller.workspace.vault, asked.suite)]
