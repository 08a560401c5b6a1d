"""Holding the judge and the rules to people, on random samples alone. Disputes are hard outputs, and would mislead."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal, Self

from heldout.config import Config
from heldout.digest import digest
from heldout.evidence import too_many_missing
from heldout.grading.dispute import Answers, Dispute, State, consensus
from heldout.run import Setup
from heldout.stats import agreement as stats
from heldout.verdict import Summary
from heldout.wording import count, percent

Standing = Literal["unchecked", "poor", "sound"]

FEWEST_GRADED = 20  # below this the intervals have not been shown to hold
_BATCH = 5
_POOR_AGREEMENT, _POOR_KAPPA = 0.8, 0.4
_FEWEST_OF_EACH = 3  # with fewer passes or fails than this, one slip swings kappa to nothing

_STEADY_KAPPA = 50  # outputs


class Agreement(Summary):
    """How well two sets of labels agree. Figures are None where there is nothing to work them out from."""

    outputs: int = 0
    skipped: int = 0  # for want of a label
    agreement: float | None = None
    agreement_low: float | None = None
    agreement_high: float | None = None
    kappa: float | None = None
    kappa_low: float | None = None
    kappa_high: float | None = None
    false_passes: float | None = None
    false_passes_low: float | None = None
    false_passes_high: float | None = None

    @classmethod
    def of(cls, outputs: Sequence[stats.Rated], **more: object) -> Self:
        """Works out the figures from each output's pairs of labels."""
        rated = [pairs for pairs in outputs if pairs]
        figures = _spread("kappa", stats.kappa(rated)) | _spread("false_passes", stats.false_passes(rated))
        figures |= _spread("agreement", stats.agreement(rated) if rated else None)
        return cls.model_validate({"outputs": len(rated), "skipped": len(outputs) - len(rated), **figures, **more})


class JudgeCheck(Agreement):
    """The judge against people, or the rules against people where `judge` is None."""

    suite: str
    judge: str | None = None
    standing: Standing = "unchecked"
    drawn: int = 0
    waiting: int = 0
    disagreements: int = 0
    people: Agreement = Agreement()  # the second grader against the first
    length_bias: float | None = None
    length_bias_low: float | None = None
    length_bias_high: float | None = None
    rules: "JudgeCheck | None" = None  # from a sample of their own

    @property
    def has_figures(self) -> bool:
        return bool(self.outputs or (self.rules and self.rules.outputs))

    @property
    def all_disagreements(self) -> int:
        return self.disagreements + (self.rules.disagreements if self.judge and self.rules else 0)


def judge_setup(config: Config, suite_name: str) -> str:
    """A digest of what shapes the judge's verdicts. Changing any of it calls for a new sample."""
    suite = config.suite(suite_name)
    judges = [(config.model(name).identity, config.model(name).parameters) for name in suite.judges]
    methods = sorted((name, one.method) for name, one in suite.capabilities.items() if one.may_be_judged)
    return digest(judges, suite.judge_repeats, methods)


def rule_setup(config: Config, suite_name: str) -> str:
    """A digest of what shapes the rules' marks. Changing any of it calls for a new sample."""
    suite = config.suite(suite_name)
    return digest("rules", [Setup.of(name, suite, config).scoring for name in suite.candidates[:1]])


def check_judge(config: Config, suite_name: str, disputes: Iterable[Dispute]) -> JudgeCheck:
    """Holds the judge to people's grades on its random sample."""
    return _check(suite_name, config.suite(suite_name).judge, judge_setup(config, suite_name), disputes)


def check_rules(config: Config, suite_name: str, disputes: Iterable[Dispute]) -> JudgeCheck:
    """Holds the rules to people's grades on their random sample."""
    return _check(suite_name, None, rule_setup(config, suite_name), disputes)


def disagrees(dispute: Dispute, config: Config) -> bool:
    """Whether it is of either sample, and people differ from its mark or from each other."""
    setups = (judge_setup, rule_setup) if dispute.draws else ()
    return any(has_disagreement(dispute, setup(config, dispute.suite)) for setup in setups)


def _check(suite_name: str, judge: str | None, setup: str, disputes: Iterable[Dispute]) -> JudgeCheck:
    drawn = [dispute for dispute in disputes if setup in dispute.draws and dispute.state != State.LAPSED]
    counted = _counted(drawn)
    judged = [_judge_against_people(dispute, setup) for dispute in counted]
    lengths = [dispute.draws[setup].length for dispute in counted]
    check = JudgeCheck.of(
        judged,
        suite=suite_name,
        judge=judge,
        drawn=len(drawn),
        waiting=sum(dispute.awaited for dispute in drawn),
        disagreements=sum(has_disagreement(dispute, setup) for dispute in counted),
        people=Agreement.of([_person_against_person(dispute, setup) for dispute in counted]),
        **_spread("length_bias", stats.length_bias(judged, lengths)),
    )
    return check.model_copy(update={"standing": _standing(check, judged)})


def has_disagreement(dispute: Dispute, setup: str) -> bool:
    """Whether it is a settled output of that sample, on which people differ from its mark or from each other."""
    if dispute.state != State.SETTLED or setup not in dispute.draws:
        return False
    pairs = [*_judge_against_people(dispute, setup), *_person_against_person(dispute, setup)]
    return any(first != second for first, second in pairs)


def _counted(drawn: list[Dispute]) -> list[Dispute]:
    """In batches until the last, or the step from one reading to the next would give a sealed grade away."""
    times = sorted((dispute.settled_at, place) for place, dispute in enumerate(drawn) if dispute.settled_at)
    settled = [drawn[place] for _, place in times]
    return settled if len(settled) == len(drawn) else settled[: len(settled) // _BATCH * _BATCH]


def _judge_against_people(dispute: Dispute, setup: str) -> stats.Rated:
    """A correction is made with the judge's verdict in view, so first grades count wherever they decide."""
    first = dispute.first_grades
    blind = consensus(first, dispute.capabilities, needed=1)
    return _paired(blind or dispute.outcome, _put_to_people(dispute, dispute.draws[setup].verdicts))


def _person_against_person(dispute: Dispute, setup: str) -> stats.Rated:
    grades = dispute.first_grades
    if len(grades) < 2 or grades[0].public:
        return []
    judged = dispute.draws[setup].verdicts
    second = {name: grades[1].answers[name] for name in judged if name in grades[1].answers}
    return _paired(grades[0].answers, _put_to_people(dispute, second))


def _put_to_people(dispute: Dispute, verdicts: Mapping[str, Sequence[bool | None]]) -> dict[str, list[bool | None]]:
    """Blanks the points that people were not asked, where their grades only repeat the machine's."""
    standing = {question.capability: question.standing for question in dispute.questions}
    return {
        name: [verdict if stands is None else None for verdict, stands in zip_longest(given, standing.get(name, ()))]
        for name, given in verdicts.items()
    }


def _paired(right: Answers, checked: Mapping[str, Sequence[bool | None]]) -> stats.Rated:
    return [
        (first, second)
        for name, verdicts in checked.items()
        for first, second in zip(right.get(name, ()), verdicts, strict=False)
        if second is not None
    ]


def _standing(check: JudgeCheck, judged: Sequence[stats.Rated]) -> Standing:
    # Drawn outputs that are also disputed get graded first, so a sample that is far from done is not yet random.
    if check.outputs < FEWEST_GRADED or too_many_missing(check.waiting, check.drawn):
        return "unchecked"
    rarest = min(sum(any(first is label for first, _ in pairs) for pairs in judged) for label in (True, False))
    by_chance = rarest >= _FEWEST_OF_EACH and (check.kappa or 0) < _POOR_KAPPA
    return "poor" if by_chance or (check.agreement or 0) < _POOR_AGREEMENT else "sound"


def _spread(name: str, estimate: stats.Estimate | None) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True)) if estimate else {}


def headline(check: JudgeCheck) -> str:
    """How far the judge, or else the rules, can be trusted."""
    if not check.judge:
        return _of_rules(check)
    judge = f"The judge of {check.suite}, {check.judge},"
    if check.standing == "unchecked":
        return f"{judge} is unchecked: {_progress(check)}."
    agrees = f"agrees with people {percent(check.agreement or 0)} of the time"
    if check.standing == "poor":
        return f"{judge} is poor: it {agrees}, with a kappa of {check.kappa or 0:z.2f}. Do not trust its scores."
    return f"{judge} {agrees}."


def headlines(check: JudgeCheck) -> str:
    """The judge's headline, and then the rules' where they have a sample too."""
    return " ".join(map(headline, [check, check.rules] if check.judge and check.rules else [check]))


def _of_rules(check: JudgeCheck) -> str:
    if check.standing == "unchecked":
        return f"The rules' marks for {check.suite} are unchecked: {_progress(check)}."
    share = _share(check.agreement, check.agreement_low, check.agreement_high)
    agree = f"People agree with {share} of the rules' marks for {check.suite}"
    if check.standing == "poor":
        return f"{agree}, with a kappa of {check.kappa or 0:z.2f}. Do not trust the scores until the checks are mended."
    return f"{agree}."


def table(rows: Mapping[str, Agreement]) -> list[list[str]]:
    """The header row, then a row for each pairing that has outputs."""
    filled = ([label, *_cells(figures)] for label, figures in rows.items() if figures.outputs)
    return [["", "outputs", "agreement", "kappa", "false passes"], *filled]


def rows_of(check: JudgeCheck) -> dict[str, Agreement]:
    """The pairings that a check measures, by their labels in the table."""
    judged = {"judge and people": check, "two people": check.people} if check.judge else {}
    rules = {"rules and people": check.rules, "two people, on those": check.rules.people} if check.rules else {}
    return judged | rules


def footnotes(figures: Agreement) -> Iterator[str]:
    """The notes that explain a table of agreement."""
    if figures.false_passes is not None:
        yield "False passes are the share of what people failed that the machine passed. Intervals are 95%."
    if figures.kappa is None:
        yield "Kappa needs both passes and fails, and every label so far is the same."
    elif figures.outputs < _STEADY_KAPPA:
        yield f"Kappa is rough below {_STEADY_KAPPA} outputs: go by its interval."
    if figures.skipped:
        yield f"Skipped for want of a label: {count(figures.skipped, 'output')}."


def sample_footnotes(check: JudgeCheck) -> Iterator[str]:
    """The notes under a judge check: its length bias, the table's terms and what is still to be graded."""
    check = check if check.outputs or not check.rules else check.rules
    low, high = check.length_bias_low, check.length_bias_high
    if check.judge and check.length_bias is not None and low is not None and high is not None:
        favoured = "longer" if low > 0 else "shorter" if high < 0 else None
        finding = (
            f"The judge favours {favoured} answers" if favoured else "No sign that the judge favours longer answers"
        )
        gap = f"{check.length_bias * 100:+.0f} points ({low * 100:+.0f} to {high * 100:+.0f})"
        yield f"{finding}: among those that people grade alike, the longer half's pass rate differs by {gap}."
    yield from footnotes(check)
    if check.people.false_passes is not None:
        yield "For two people, the second grader is held to the first."
    if check.waiting and check.standing != "unchecked":
        yield f"Still to be graded: {count(check.waiting, 'output')} of the sample."


def _progress(check: JudgeCheck) -> str:
    if not check.drawn:
        return "no output has been drawn for people to grade"
    graded = f"people have graded {check.drawn - check.waiting} of a random sample of {check.drawn}"
    return graded if check.waiting else f"{graded}, and it takes {FEWEST_GRADED} with a mark"


def _cells(figures: Agreement) -> list[str]:
    kappa = "–"
    if figures.kappa is not None:
        kappa = f"{figures.kappa:z.3f} ({figures.kappa_low:z.2f} to {figures.kappa_high:z.2f})"
    agreement = _share(figures.agreement, figures.agreement_low, figures.agreement_high)
    false_passes = _share(figures.false_passes, figures.false_passes_low, figures.false_passes_high)
    return [f"{figures.outputs:,}", agreement, kappa, false_passes]


def _share(share: float | None, low: float | None, high: float | None) -> str:
    if share is None or low is None or high is None:
        return "–"
    return f"{percent(share)} ({percent(low)[:-1]}–{percent(high)[:-1]})"
