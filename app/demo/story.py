"""The whole story, scene by scene."""

from collections.abc import Sequence
from pathlib import Path

from app.demo.scenes import contracts, custody, drift, grading, picking, trying
from app.demo.stage import set_stage
from app.terminal import say

SCENES = (picking, contracts, grading, drift, trying, custody)


def tell(folder: Path, real_models: Sequence[str]) -> None:
    say("Heldout's demo. The cases are invented, and Slack is a stand-in on this machine.", style="bold")
    if not real_models:
        say("Every model is SIMULATED, the judge too: a few rules each, served on loopback through litellm.")
        say("Use `heldout demo --model NAME` for real ones.")
    with set_stage(folder, real_models) as stage:
        for scene in SCENES:
            scene.play(stage)
