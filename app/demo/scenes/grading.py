"""From a judge's doubt, through a tie between graders, to another pick."""

from contextlib import closing

from app import home
from app.demo.slack_people import Person
from app.demo.slack_screens import Screen
from app.demo.stage import DEVELOPER, GRADERS, Stage
from app.terminal import say
from heldout.grading.dispute import Dispute
from heldout.wording import count
from jobs.grading.sheets import all_disputes

_NAMES = dict(zip(GRADERS, ("Ana", "Ben", "Cai"), strict=True))


def play(stage: Stage) -> None:
    stage.heading(
        "Grading",
        "Where the judge is unsure, Heldout asks teammates. Ana, Ben and Cai are invented, and their grades scripted.",
    )
    with closing((workspace := home.open_workspace()).vault):
        disputes = [dispute for dispute in all_disputes(workspace, "contracts") if dispute.causes and dispute.seats]
    if not disputes:
        say("No output is in dispute, so nobody is asked.")
        return
    first, *others = disputes
    _settle_after_a_tie(stage, first)
    if not stage.simulated:
        say("The other disputes stay open, since a script cannot judge a real model's work.")
        return

    for dispute in others:
        for user in dispute.seats:
            _grade(_grader(stage, user), _thread(stage, dispute))
    stage.slack.wait_for(lambda: all("Settled" in _thread(stage, dispute).text for dispute in disputes))
    stage.slack.transcript()
    say(f"\nThey agree on the {count(len(others), 'other dispute')}. Grades on sealed cases now count, all together.")
    stage.slack.person(DEVELOPER, "Developer").command("which model is best at reviewing contracts?")
    stage.show_slack()


def _settle_after_a_tie(stage: Stage, dispute: Dispute) -> None:
    thread = _thread(stage, dispute)
    stage.slack.transcript()
    say(f"\nIn the channel, a thread gives nothing away:\n\n{thread.text}")
    lenient, strict, *_ = (_grader(stage, user) for user in dispute.seats)
    third = _grader(stage, next(user for user in GRADERS if user not in dispute.seats))

    say(f"\n{lenient.name} clicks Grade. The modal names no model, and holds no verdict of the judge's:\n")
    say(_abridged(lenient.click(thread, "Grade").text), style="dim")
    lenient.close_modal()
    say(f"\n{lenient.name} finds every point met.\n  {_grade(lenient, thread)}")
    say(f"{strict.name}, who cannot see that, fails one.\n  {_grade(strict, thread, strictly=True)}")
    say(f"\nIn the thread: {stage.slack.wait_for(lambda: stage.slack.thread(thread))[0].text}\n")
    say(f"{third.name} sides with {lenient.name}.\n  {_grade(third, thread)}")


def _grade(grader: Person, thread: Screen, *, strictly: bool = False) -> str:
    """Returns what Heldout says to it."""
    points = [name for name in grader.click(thread, "Grade").inputs if name != "comment"]
    verdicts = dict.fromkeys(points, "pass") | ({points[0]: "fail"} if strictly else {})
    answer = grader.submit({**verdicts})
    grader.close_modal()
    return answer.text.splitlines()[1]


def _grader(stage: Stage, user: str) -> Person:
    return stage.slack.person(user, _NAMES[user])


def _thread(stage: Stage, dispute: Dispute) -> Screen:
    return stage.slack.wait_for(lambda: [post for post in stage.slack.posts if dispute.id in post.text])[0]


def _abridged(modal: str) -> str:
    lines = [line if len(line) <= 110 else f"{line[:60]} … {line[-45:]}" for line in modal.splitlines() if line]
    output = lines.index("Output")
    return "\n".join(f"  {line}" for line in [*lines[:7], "…", *lines[max(output, 7) :]])
