"""What a closer look found, in words."""

from heldout.answer import figures as write
from heldout.case import Side
from heldout.verdict import CandidateVerdict, Flip, Loss, RankReversal, Variation, Verdict
from heldout.wording import listed, percent


def inflation(verdict: Verdict) -> list[str]:
    """The leader's first."""
    return [
        f"Open scores run well above sealed ones: {one.name} gets {percent(figures.open_score or 0)} for {title} "
        f"on open cases and {write.score(figures)} on sealed. The prompt may be tuned to the open cases."
        for one in sorted(verdict.candidates, key=lambda one: one is not verdict.leader)
        for title, figures in one.capabilities.items()
        if figures.inflated
    ]


def loss_in_words(loss: Loss) -> str:
    where = write.slice_name(loss.by, loss.slice)
    if loss.rival:
        claim = f"loses to {loss.rival} on {where}: {percent(loss.score)} against {percent(loss.rival_score)}"
    else:
        claim = f"is under the bar on {where}: {percent(loss.score)}"
    doubt = "" if loss.clear else ", which could be chance"
    return f"{loss.candidate} {claim} for {loss.capability}, in {write.cases(loss.cases, loss.side)}{doubt}."


def spread_in_words(verdict: Verdict, candidate: CandidateVerdict) -> str:
    widest: dict[Variation, float] = {}
    for one in candidate.spreads:
        if one.spread is not None:
            widest[one.across] = max(widest.get(one.across, 0), one.spread)
    moves = [f"{write.points(spread)} across {across}" for across, spread in widest.items() if spread]
    sentences = [f"Scores for {candidate.name} move by up to {listed(moves)}."] if moves else []
    if widest and not moves:
        sentences.append(f"Scores for {candidate.name} hold steady across {listed(widest)}.")
    broken = {
        one.capability: one.across
        for one in candidate.spreads
        if candidate.capabilities[one.capability].unseen_rate is not None and one.varies
    }
    sentences += [f"It fails {title}, which is critical, in some {across}." for title, across in broken.items()]
    flips = sorted(verdict.flips, key=lambda flip: (candidate.name not in flip.candidates, flip.across == "repeats"))
    return " ".join([*sentences, *map(flip_in_words, flips[:1])])


def flip_in_words(flip: Flip) -> str:
    return f"The ranking of {listed(flip.candidates)} for {flip.capability} flips across {flip.across}."


def reversal_in_words(verdict: Verdict, reversal: RankReversal) -> str:
    ahead, behind = verdict.candidate(reversal.ahead), verdict.candidate(reversal.behind)
    work = "your open cases" if verdict.side == Side.OPEN else "your work"
    return (
        f"The leaderboard puts {behind.name} (#{behind.public_rank}) above {ahead.name} (#{ahead.public_rank}). "
        f"On {work} {ahead.name} does better{'' if reversal.clear else ', though that could be chance'}."
    )
