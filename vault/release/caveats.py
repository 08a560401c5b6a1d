"""What a verdict must say about grading: how much is in dispute, and whether its judge can be trusted."""

from heldout.config import Config
from heldout.errors import BadInput
from heldout.grading.judge_check import JudgeCheck, judge_setup
from heldout.grading.judge_wording import headline
from heldout.verdict import Verdict
from heldout.wording import count
from vault.grading.disputes import Tally, tally_of
from vault.store import Vault


def with_grading(vault: Vault, config: Config, verdict: Verdict) -> Verdict:
    if not verdict.measured:
        return verdict
    with vault.read() as reading:
        tally = tally_of(reading, verdict.suite)
    if tally.open_disputes:
        verdict = verdict.model_copy(update={"open_disputes": tally.open_disputes})
        are = "is" if tally.open_disputes == 1 else "are"
        note = (
            f"{count(tally.open_disputes, 'dispute')} {are} open. The machine's scores stand until people have graded."
        )
        verdict = verdict.adding(notes=[note])
    if tally.held_back:
        note = "Grades on sealed cases count all together, once the run's disputes are settled or at the next run."
        verdict = verdict.adding(notes=[note])
    if tally.rescore_at:
        note = f"A reference was corrected, and its outputs await rescoring: `heldout rescore {verdict.suite}`."
        verdict = verdict.adding(notes=[note])
    suite = config.suite(verdict.suite)
    if not suite.judges:
        return verdict
    check = _current(config, verdict.suite, tally)
    looked = tally.judge_setup == judge_setup(config, verdict.suite) and suite.grading.sample
    if looked and not check.drawn and not any(capability.judged for capability in suite.capabilities.values()):
        return verdict  # under `auto`, rules decided every output
    return _with_judge(verdict, check)


def judge_check(vault: Vault, config: Config, suite_name: str) -> JudgeCheck:
    if not config.suite(suite_name).judges:
        raise BadInput(f"Rules alone score {suite_name}, so there is no judge to check.")
    with vault.read() as reading:
        return _current(config, suite_name, tally_of(reading, suite_name))


def _current(config: Config, suite_name: str, tally: Tally) -> JudgeCheck:
    """What was learnt about one judge says nothing about the next."""
    if tally.judge_check and tally.judge_setup == judge_setup(config, suite_name):
        return tally.judge_check
    return JudgeCheck(suite=suite_name, judge=config.suite(suite_name).judges[0])


def _with_judge(verdict: Verdict, check: JudgeCheck) -> Verdict:
    verdict = verdict.model_copy(update={"judge": check.standing})
    if check.standing == "poor":
        return verdict.model_copy(update={"provisional": verdict.pick is not None}).adding(warnings=[headline(check)])
    return verdict.adding(**{"notes" if check.standing == "unchecked" else "details": [headline(check)]})
