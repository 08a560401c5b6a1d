"""A prompt developer's day with no keyring, and a probe for contamination."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from unittest.mock import patch

from aiohttp import web

from app import home
from app.api.server import attach
from app.demo import models
from app.demo.memoriser import Memoriser
from app.demo.slack_loop import Loopback
from app.demo.stage import CUSTODIAN, DEVELOPER, Stage
from app.terminal import say
from heldout.config.slack import Role
from heldout.errors import HeldoutError
from jobs.running.engine import Engine
from vault.seal import tokens

_HINT = "Net pay is what remains after deductions."
_PROMPTS = {
    "hint.txt": f"Answer in JSON with net_pay and employer. {_HINT}\n\n{{{{input}}}}",
    "polite.txt": f"Please answer in JSON with net_pay and employer. {_HINT}\n\n{{{{input}}}}",
}


def play(stage: Stage) -> None:
    model = _cheap_model(stage)
    stage.heading("Tries", f"A developer, with a token and no keyring, tunes the pay slip prompt for {model}.")
    for name, prompt in _PROMPTS.items():
        (stage.folder / name).write_text(prompt, encoding="utf-8")
    with _on_a_laptop():
        stage.heldout("run", "payslips", "--open", "--candidate", model, "--prompt", "hint.txt", quietly=True)
        for name in _PROMPTS:
            stage.heldout("try", "payslips", "--candidate", model, "--prompt", name, quietly=True)

    stage.heading("Contamination", "A custodian asks whether a model can recite the sealed slips that it was sent.")
    if stage.simulated:
        say(f"The simulated provider of {model} has meanwhile trained on its requests.")
        sent = (request["messages"][-1]["content"] for request in stage.server.requests if request["model"] == model)
        stage.server.models[model] = Memoriser(_needs_a_hint, sent)
    stage.heldout_despite(HeldoutError, "probe", "payslips", "--model", model, "--model", stage.candidates[-1])
    stage.slack.person(DEVELOPER, "Developer").command("seal payslips")
    stage.show_slack()


def _cheap_model(stage: Stage) -> str:
    if not stage.simulated:
        return stage.candidates[0]
    stage.server.models["cheap"] = _needs_a_hint
    price = {"input": 0.1, "output": 0.4}
    stage.settings["models"]["cheap"] = {"model": "openai/cheap", "api_base": stage.server.url, "price": price}
    stage.save()
    return "cheap"


def _needs_a_hint(messages: models.Messages) -> str:
    """Simulated: it takes total earnings for net pay, unless the prompt explains the difference."""
    return (models.mid if _HINT in messages[-1]["content"] else models.degraded_mid)(messages)


@contextmanager
def _on_a_laptop() -> Iterator[None]:
    workspace, web_app = home.open_workspace(), web.Application()
    attach(web_app, workspace)
    _, token = tokens.issue(workspace.vault, CUSTODIAN, DEVELOPER, Role.DEVELOPER, timedelta(days=1))
    with closing(workspace.vault), closing(Loopback(web_app)) as service, Engine(workspace) as engine:
        engine.take_up_runs()
        with patch.dict(os.environ, HELDOUT_URL=service.url, HELDOUT_TOKEN=token):
            yield
