from app.api.operation import Caller, Request, operation
from app.asking import suite_meant
from heldout.config.slack import Role
from heldout.verdict import Verdict
from vault.release.verdicts import verdict


class Question(Request):
    words: str


@operation("which", Role.MEMBER)
def which(caller: Caller, question: Question) -> Verdict:
    config = caller.workspace.config
    return verdict(caller.workspace.vault, config, suite_meant(question.words, config))
