from app.api.operation import Caller, OfSuite, operation
from heldout.config.slack import Role
from vault.exposures import Exposure, ledger
from vault.seal.health import SealHealth, seal_health


@operation("seal", Role.MEMBER)
def seal(caller: Caller, asked: OfSuite) -> SealHealth:
    workspace = caller.workspace
    return seal_health(workspace.vault, workspace.config, asked.suite, for_custodian=caller.holds(Role.CUSTODIAN))


@operation("exposures", Role.CUSTODIAN)
def exposures(caller: Caller, asked: OfSuite) -> list[Exposure]:
    caller.workspace.config.suite(asked.suite)
    with caller.workspace.vault.read() as reading:
        return ledger(reading, asked.suite)
