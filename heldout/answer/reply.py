"""The answer to a typed question, on every surface: the decision, why, how sure and what next."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import Field, JsonValue

from heldout.answer import figures as write
from heldout.answer.conditions import Scope, beats, figure_of, narrowed, on_slice, scope_of
from heldout.answer.decision import decision, shortfalls
from heldout.answer.notes import KEY, caveats, footnotes
from heldout.config import Suite
from heldout.failures import Failures
from heldout.question import Conditions, Question, Topic
from heldout.verdict import CandidateVerdict, Standing, Verdict
from heldout.wording import count, listed, money, percent, seconds

_THAN = {"fastest": "faster", "cheapest": "cheaper", "most accurate": "more accurate"}


class Answer(Verdict):
    """A verdict under a question's conditions, with the reply in words."""

    headline: str
    explanation: tuple[str, ...] = ()  # the lines between the headline and the table
    footnotes: tuple[str, ...] = ()
    topic: Topic = "pick"
    conditions: dict[str, JsonValue] = Field(default_factory=dict)  # those that were applied
    ignored: tuple[str, ...] = ()
    good_enough: bool | None = None
    question: Question
    shows_table: bool = True
    mistakes: Failures | None = None  # open cases, and only for those who may read them


def reply(question: Question, verdict: Verdict, suite: Suite, now: datetime, told: list[str] | None = None) -> Answer:
    """Answers a question from a suite's released verdict.

    `told` is the headline and lines for a topic that the verdict cannot answer: what changed, or what goes wrong.
    """
    return _Reply(question, verdict, suite).answer(now, told)


class _Reply:
    def __init__(self, question: Question, verdict: Verdict, suite: Suite) -> None:
        asked = question.conditions
        volume = None if asked.cases else asked.cases_per_month or suite.cases_per_month
        self._question, self._whole = question, verdict
        self._asked = asked.model_copy(update={"cases_per_month": volume, "in_use": asked.in_use or suite.in_use})
        self._scope: Scope | None = scope_of(verdict, asked.slice) if asked.slice else None
        self._is_narrowed = bool(asked.given.keys() - {"cases", "cases_per_month", "in_use", "since"})
        self._verdict = narrowed(verdict, self._asked, self._scope) if self._is_narrowed else verdict
        self._by_name = {one.name: one for one in self._verdict.candidates}
        self._pick = self._by_name.get(self._verdict.pick or "")
        self._named = asked.models[0] if len(asked.models) == 1 else None
        self._subject = _cases_of(asked.slice, verdict.suite) if self._scope and asked.slice else verdict.suite

    def answer(self, now: datetime, told: list[str] | None) -> Answer:
        question, verdict = self._question, self._verdict
        obstacle = self._obstacle()
        headline, *lines = obstacle or told or self._decision()
        if question.ignored and not question.misread:
            headline = f"{headline.removesuffix('.')}, but I ignored {_quoted(question.ignored)}."
        if applied := "; ".join(self._applied()) if not obstacle else "":
            lines.append(f"Conditions applied: {applied}.")
        if question.interpreter:
            lines.append(f"Your words were read by {question.interpreter}. Every figure is from the stored results.")

        decided = {"provisional": verdict.provisional or bool(verdict.pick and question.ignored)}
        undecided = {"pick": None, "provisional": False, "safer": None, "nearest": None, "contenders": ()}
        notes = caveats(verdict, now) if self._is_narrowed else [*footnotes(verdict, now), *[KEY] * verdict.measured]
        # Conditions can lead to a model other than the general pick, whose open alert is then no mere note.
        alerts = [note for note in notes if note.startswith("Open alert") and self._is_narrowed]
        unknown_kind = (
            question.conditions.slice if not any(tag.name == self._asked.slice for tag in verdict.tags) else None
        )
        shows_table = not (obstacle or told)
        return Answer(
            **dict(verdict.adding(warnings=alerts)) | (undecided if obstacle else decided),
            headline=headline,
            explanation=tuple(filter(None, lines)),
            footnotes=tuple(note for note in notes if note not in alerts and shows_table),
            topic=question.topic,
            conditions=question.conditions.model_dump(mode="json", exclude_defaults=True),
            ignored=(*question.ignored, *filter(None, [unknown_kind])),
            good_enough=None if obstacle else self._good_enough(),
            question=question.model_copy(update={"picked": None if obstacle else verdict.pick}),
            shows_table=shows_table,
        )

    def _obstacle(self) -> list[str]:
        """Why the question as it was put gets no pick, if so."""
        asked, suite = self._asked, self._whole.suite
        if self._question.misread:
            return [
                f"I cannot answer that: I ignored {_quoted(self._question.ignored)}, which could change the answer.",
                "What next: ask again without those words. I understand a model, a kind of case, “not MODEL”, "
                "“under $0.01 a case”, “in under 2 seconds”, “5,000 a month”, “fastest”, “cheapest” and "
                "“most accurate”.",
            ]
        if not self._whole.measured:
            return []
        if asked.slice and not self._scope:
            kinds = [_kind(tag.name) for tag in self._whole.tags if scope_of(self._whole, tag.name)]
            return [
                f"I cannot say for '{_kind(asked.slice)}' cases of {suite}: they have no score of their own.",
                "Why: too few of the sealed cases, if any, are tagged that way, or they are scored with others.",
                f"What next: ask about {listed([*kinds, f'{suite} as a whole'], 'or')}, or add and tag such cases.",
            ]
        if asked.budget_per_month is not None and not asked.cases_per_month:
            return [
                f"I cannot hold {suite} to {_dollars(asked.budget_per_month)} a month without knowing your volume.",
                "What next: add it to the question, as in “2,000 a month”, or give the suite `cases_per_month`.",
            ]
        if asked.than and not self._is_measured(asked.than):
            return [f"{asked.than} has not been measured for {suite}, so I cannot compare anything with it."]
        return []

    def _is_measured(self, name: str) -> bool:
        return name in self._by_name and not self._by_name[name].unmeasured

    def _good_enough(self) -> bool | None:
        asked = self._question.conditions
        name = self._named if asked.models else asked.in_use
        if not name or not self._is_measured(name):
            return None
        model = self._by_name[name]
        return None if model.could_qualify and not model.qualifies else model.qualifies

    def _decision(self) -> list[str]:
        topic, named = self._question.topic, self._named
        if not self._whole.measured:
            return decision(self._whole)
        if unknown := [name for name in self._asked.models if not self._is_measured(name)]:
            return self._unmeasured(unknown)
        model = self._by_name[named] if named else self._pick
        if topic == "cost" and model:
            return self._cost(model)
        if topic == "certainty" and model:
            return self._certainty(model)
        if topic == "switch" or (self._asked.in_use and not self._asked.models):
            return self._stay_or_switch(model)
        if named and model:
            return self._of_named(model)
        return self._of_pick()

    def _of_pick(self) -> list[str]:
        pick, asked = self._pick, self._asked
        if not self._is_narrowed:
            headline, *how_sure = decision(self._whole)
            return [headline, *how_sure, *([*self._weak_spots(pick), self._price_line(pick)] if pick else [])]
        if not pick:
            return self._no_pick()
        merit = f": it is the {asked.prefer} model that meets every bar" if asked.prefer else ""
        among = f"Of {listed(asked.models)}, use" if asked.models else "Use"
        others = [self._by_name[name] for name in asked.models if name != pick.name]
        return [
            f"{among} {pick.name} for {self._subject}{merit}{self._within() if merit else ''}.",
            " ".join([f"Why: {self._record(pick)}", *map(self._record, others)]),
            *self._weak_spots(pick),
            self._price_line(pick),
            " ".join([self._how_sure(pick), *self._ties(pick)]),
        ]

    def _no_pick(self) -> list[str]:
        asked, nearest = self._asked, self._verdict.leader
        which = f"model that is {_THAN[asked.prefer]} than {asked.than}" if asked.prefer and asked.than else "model"
        which = f"None of {listed(asked.models)}" if asked.models else f"No measured {which}"
        unpriced = [
            one.name
            for one in self._by_name.values()
            if asked.prefer and one.qualifies and figure_of(one, asked.prefer) is None
        ]
        if unpriced:
            return [
                f"I cannot say which is {asked.prefer} for {self._subject}: that is not known of {listed(unpriced)}."
            ]
        known = "is yet known to meet" if self._verdict.contenders else "meets"
        return [
            f"{which} {known} every bar for {self._subject}{self._within()}.",
            f"Nearest: {nearest.name}, which {self._shortfalls(nearest)}." if nearest else "",
        ]

    def _within(self) -> str:
        asked = self._asked
        limited = {asked.budget_per_case, asked.budget_per_month, asked.seconds} != {None}
        return " within your limits" * limited + f", leaving out {listed(asked.excluded)}" * bool(asked.excluded)

    def _unmeasured(self, names: list[str]) -> list[str]:
        known = [self._by_name[name] for name in names if name in self._by_name]
        has, it = ("has", "it is") if len(names) == 1 else ("have", "they are")
        return [
            f"{listed(names)} {has} not been measured for {self._subject}, so I cannot say whether {it} good enough.",
            *(f"Why: for {one.name}, {one.unmeasured}." for one in known),
            self._instead("Of those measured, use"),
            ""
            if known
            else f"What next: a custodian can add it to the candidates of {self._whole.suite}, and run them.",
        ]

    def _of_named(self, model: CandidateVerdict) -> list[str]:
        good, asked, why = self._good_enough(), self._asked, self._question.topic == "why"
        where = f"for {self._subject}{self._within()}"
        if good is None:
            headline = f"I cannot yet tell whether {model.name} is good enough {where}."
        else:
            opening = "" if why or asked.prefer else "Yes, " if good else "No, "
            headline = f"{opening}{model.name} is {'good' if good else 'not good'} enough {where}."
        if good and asked.prefer:
            rival = self._by_name.get(asked.than or "") or self._pick
            ahead = bool(rival and (beats(model, rival, asked.prefer) if asked.than else rival is model))
            claim = f"{_THAN[asked.prefer]} than {asked.than}" if asked.than else f"the {asked.prefer} that is"
            headline = f"{headline.removesuffix('.')}, {'and' if ahead else 'but not'} {claim}."
        limits = model.over_ceilings or model.ruled_out
        return [
            headline,
            f"Why: {self._record(model)}" + (f" It {self._shortfalls(model)}." if limits else ""),
            *(self._weak_spots(model) if good else []),
            self._price_line(model) if good else "",
            self._how_sure(model),
            "" if self._pick is model else self._instead("What next: use" if not good else "The pick is still"),
        ]

    def _instead(self, opening: str) -> str:
        if not (pick := self._pick):
            return f"No measured model is known to meet every bar for {self._subject}{self._within()}."
        doubt = " That is not yet certain." if self._verdict.provisional else ""
        advice = f"{opening} {pick.name}, at {self._price(pick)}. {self._record(pick)}{doubt}"
        return " ".join([advice, *self._weak_spots(pick)])

    def _cost(self, model: CandidateVerdict) -> list[str]:
        asked, cost = self._asked, model.cost_per_case
        volume, period = asked.cases or asked.cases_per_month, "" if asked.cases else " a month"
        if cost is None:
            headline = f"I cannot say what {self._subject} would cost with {model.name}, whose price is unknown."
        elif volume:
            total = f"about {_dollars(cost * volume)}"
            headline = (
                f"For {self._subject}, {count(round(volume), 'case')}{period} would cost {total} with {model.name}."
            )
        else:
            headline = f"For {self._subject}, {model.name} costs about {money(cost)} a case."
        standing = (
            "is the pick" if model is self._pick else "meets every bar" if model.qualifies else self._shortfalls(model)
        )
        others = [
            f"{one.name} {self._price(one)}"
            for one in self._by_name.values()
            if one is not model and one.qualifies and one.name not in asked.excluded
        ]
        return [
            headline,
            f"{model.name} {standing}. {self._record(model)}",
            f"Also good enough: {'; '.join(others)}." if others else "",
            *self._weak_spots(model),
            f"{self._how_sure(model)} The cost is the average over all of {self._whole.suite}, without a judge.",
        ]

    def _certainty(self, model: CandidateVerdict) -> list[str]:
        claim = f"{model.name} {'meets every bar' if model.meets_every_bar else 'falls short'} for {self._subject}"
        return [
            f"I am {'sure' if self._is_sure(model) else 'not yet sure'} that {claim}.",
            f"Why: {self._record(model)}",
            self._how_sure(model),
            *self._weak_spots(model),
            "This assumes that the work to come is like these cases.",
        ]

    def _stay_or_switch(self, target: CandidateVerdict | None) -> list[str]:
        name, subject = self._asked.in_use, self._subject
        if not name:
            return [
                f"I cannot say whether to switch for {subject}, because I do not know which model you use.",
                self._instead("The pick is"),
                "What next: ask “should we switch from MODEL?”, or give the suite `in_use`.",
            ]
        if not self._is_measured(name):
            return [
                f"I cannot say whether to stay or switch for {subject}, because {name} has not been measured there.",
                self._instead("Of those measured, use"),
            ]
        current = self._by_name[name]
        serves = current.qualifies and name not in self._asked.excluded
        if self._named and target and target is not current:
            worthwhile = target.qualifies and (not serves or target is self._pick or beats(target, current, "cheapest"))
            if not worthwhile and (serves or not self._pick):
                why = "is good enough too, but no cheaper" if target.qualifies else self._shortfalls(target)
                return [f"Stay with {name} for {subject}: {target.name} {why}.", *self._gains(target, current)]
            target = target if worthwhile else self._pick
        elif not serves:
            target = self._pick
        if target is None:
            headline, *more = self._no_pick()
            return (
                [headline, *more]
                if current.meets_every_bar
                else [
                    f"Stay with {name} for {subject} only for want of a better: it {self._shortfalls(current)}.",
                    headline,
                    *more,
                ]
            )
        if target is current:
            lines = [f"Why: {self._record(current)}", *self._weak_spots(current), self._price_line(current)]
            return [f"Stay with {name} for {subject}.", *lines, self._how_sure(current)]
        doubt = "" if self._is_sure(target) else ", though that is not yet certain"
        reason = "" if current.qualifies else f" {name} {self._shortfalls(current)}."
        return [
            f"Switch from {name} to {target.name} for {subject}{doubt}.",
            f"Why: {self._record(target)}{reason}",
            *self._gains(target, current),
            *self._weak_spots(target),
            self._how_sure(target),
        ]

    def _gains(self, new: CandidateVerdict, old: CandidateVerdict) -> Iterator[str]:
        """The paired difference, where one is released for these two on these cases, and the saving."""
        pair = next((one for one in self._whole.comparisons if {one.first, one.second} == {new.name, old.name}), None)
        if pair and not self._scope:
            sign = 1 if pair.first == new.name else -1
            for title, gap in pair.capabilities.items():
                low, high = sorted((sign * gap.low, sign * gap.high))
                size = f"{write.points(gap.difference)} {'higher' if sign * gap.difference > 0 else 'lower'} than"
                chance = f", allowing for missing answers on {count(gap.missing, 'case')}" * bool(gap.missing)
                chance += "" if gap.better else ", so the two cannot be told apart"
                yield (
                    f"On the same {count(gap.cases, 'case')}, {new.name} scores "
                    f"{size if gap.difference else 'the same as'} {old.name} for {title}. "
                    f"The true gap is between {write.signed(low)} and {write.signed(high)} points{chance}."
                )
        else:
            yield self._record(old)
        if new.cost_per_case is None or old.cost_per_case is None:
            yield "The saving is unknown, because a price is."
            return
        saving, volume = old.cost_per_case - new.cost_per_case, self._asked.cases_per_month
        amount = f"{money(abs(saving))} a case"
        if volume:
            amount = f"{_dollars(abs(saving) * volume)} a month at {count(round(volume), 'case')}"
        yield f"Switching would {'save about ' + amount if saving >= 0 else f'add about {amount}'}."

    def _record(self, model: CandidateVerdict) -> str:
        """How a candidate did, as a sentence."""
        parts = [
            f"had {count(one.failures, 'critical failure') if one.failures else 'no failure'} for {title}"
            if one.critical
            else f"scored {write.score(one)} for {title} against your bar of {write.bar(one.bar)}"
            + write.aside(one.unsure)
            for title, one in model.capabilities.items()
        ]
        cases = max(one.cases for one in model.capabilities.values())
        return f"{model.name} {listed(parts)}, on {count(cases, 'sealed case')}."

    def _shortfalls(self, model: CandidateVerdict) -> str:
        if self._scope and self._scope.others and model.could_qualify and not model.qualifies:
            return "is too near the bar to tell"
        return shortfalls(self._verdict, model).replace("the ceiling of", "the limit of")

    def _weak_spots(self, model: CandidateVerdict) -> Iterator[str]:
        """A model that is good enough overall may fail one kind of case throughout."""
        for tag in () if self._scope else self._whole.tags:
            if (scope := scope_of(self._whole, tag.name)) and scope.sliced:
                bars = on_slice(model, scope).capabilities.values()
                if model.meets_every_bar and any(one.verdict == Standing.FAIL for one in bars):
                    cases = _cases_of(tag.name, self._whole.suite)
                    yield f"Do not use {model.name} for {cases}: it clearly misses the bar there."

    def _is_sure(self, model: CandidateVerdict) -> bool:
        standings = {one.verdict for one in model.capabilities.values()}
        firm = standings == {Standing.PASS} if model.meets_every_bar else Standing.FAIL in standings
        return firm and not model.outdated and "poor" not in (self._whole.judge, self._whole.rules)

    def _how_sure(self, model: CandidateVerdict) -> str:
        close = {title: one for title, one in model.capabilities.items() if one.verdict == Standing.TOO_CLOSE}
        if self._is_sure(model):
            return (
                f"How sure: {model.name} is clearly {'above every' if model.meets_every_bar else 'short of the'} bar."
            )
        if model.outdated:
            return f"How sure: not very. The prompt or settings of {model.name} have changed since it was measured."
        if "poor" in (self._whole.judge, self._whole.rules):
            return "How sure: not very. People often disagree with the marks that this rests on."
        ranges = listed(
            f"between {percent(one.low or 0)} and {percent(one.high or 0)} for {title}" for title, one in close.items()
        )
        needs = [one.to_settle.cases for one in close.values() if one.to_settle]
        more = f"About {count(max(needs), 'more case')}" if needs and len(needs) == len(close) else "More cases"
        remedy = write.doubts(close.values()).capitalize() or f"{more} could settle it"
        return f"How sure: not certain. The true score of {model.name} could be {ranges}. {remedy}."

    def _ties(self, pick: CandidateVerdict) -> Iterator[str]:
        """Says where a rival may be as accurate, or where one that is in doubt could take the pick."""
        if contenders := self._verdict.contenders:
            yield f"{listed(contenders)} might do instead, but that is not yet known."
        if self._asked.prefer == "most accurate":
            paired = {frozenset((one.first, one.second)): one.told_apart for one in self._whole.comparisons}
            near = [
                one.name
                for one in self._by_name.values()
                if one is not pick and one.qualifies and one.name not in self._asked.excluded
                if (self._scope or not paired.get(frozenset((one.name, pick.name))))
                if all(
                    (one.capabilities[title].high or 0) >= (ours.low or 0) for title, ours in pick.capabilities.items()
                )
            ]
            if near:
                yield f"{listed(near)} may really be as accurate."

    def _price(self, model: CandidateVerdict) -> str:
        cost, volume = model.cost_per_case, self._asked.cases_per_month
        if cost is None:
            return "an unknown price"
        if self._asked.cases:
            return f"about {_dollars(cost * self._asked.cases)} for {count(round(self._asked.cases), 'case')}"
        return f"about {_dollars(cost * volume)} a month" if volume else f"about {money(cost)} a case"

    def _price_line(self, model: CandidateVerdict) -> str:
        """Left to the table, unless there is a volume or the question turns on cost or speed."""
        asked = self._asked
        matters = asked.cases_per_month or asked.cases or asked.prefer or asked.seconds or asked.budget_per_case
        volume = (
            f" at {count(round(asked.cases_per_month), 'case')}"
            if asked.cases_per_month and model.cost_per_case
            else ""
        )
        return (
            f"Cost: {self._price(model)}{volume}. A typical answer takes {seconds(model.latency_p50)}."
            if matters
            else ""
        )

    def _applied(self) -> Iterator[str]:
        asked: Conditions = self._question.conditions
        if self._scope and asked.slice:
            pooled = f" (their score includes {count(self._scope.others, 'other')}, which the ruling allows for)"
            yield f"the {count(self._scope.cases, 'case')} tagged {asked.slice}{pooled * bool(self._scope.others)}"
        phrases = {
            "models": f"about {listed(asked.models)}",
            "excluded": f"not {listed(asked.excluded, 'or')}",
            "budget_per_case": f"at most {money(asked.budget_per_case)} a case",
            "budget_per_month": f"at most {money(asked.budget_per_month)} a month",
            "seconds": f"a typical answer within {seconds(asked.seconds)}",
            "prefer": f"{_THAN.get(asked.prefer or '')} than {asked.than}" if asked.than else f"the {asked.prefer}",
            "cases_per_month": f"{count(round(asked.cases_per_month or 0), 'case')} a month",
            "cases": count(round(asked.cases or 0), "case"),
            "in_use": f"{asked.in_use} in use today",
            "since": f"since {asked.since}",
        }
        yield from (phrase for name, phrase in phrases.items() if name in asked.given)


def _kind(tag: str) -> str:
    return tag.partition(":")[2].strip() or tag


def _cases_of(tag: str, suite: str) -> str:
    return f"the {_kind(tag)} cases of {suite}"


def _quoted(phrases: tuple[str, ...]) -> str:
    return listed(f"'{phrase}'" for phrase in phrases)


def _dollars(amount: float) -> str:
    """A total, in whole dollars where cents would claim too much."""
    return f"${amount:,.0f}" if amount >= 9.995 else money(amount)
