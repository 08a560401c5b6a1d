"""Slack's variables in the environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heldout.errors import BadInput


@dataclass(frozen=True)
class Settings:
    bot_token: str = field(repr=False)
    app_token: str = field(repr=False)
    signing_secret: str = field(repr=False)
    api_url: str


def read_settings(environ: Mapping[str, str]) -> Settings | None:
    """None when Slack is not set up at all."""
    names = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET", "SLACK_API_URL")
    bot_token, app_token, signing_secret, api_url = (environ.get(name, "").strip() for name in names)
    if not (bot_token or app_token or signing_secret):
        return None
    if not bot_token:
        raise BadInput(
            "SLACK_BOT_TOKEN is not set. Copy the xoxb- token from the Slack app's OAuth & Permissions page."
        )
    if not (app_token or signing_secret):
        raise BadInput(
            "SLACK_BOT_TOKEN is set, but Slack cannot reach Heldout. "
            "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
        )
    if bot_token.startswith("xapp-") or app_token.startswith("xoxb-"):
        raise BadInput(
            "Slack's tokens are mixed up. SLACK_BOT_TOKEN starts with xoxb-, and SLACK_APP_TOKEN with xapp-."
        )
    if api_url and not api_url.startswith(("https://", "http://")):
        raise BadInput("SLACK_API_URL is not a web address. Write it like https://slack-gov.com/api/, or unset it.")
    return Settings(bot_token, app_token, signing_secret, (api_url or "https://slack.com/api").rstrip("/") + "/")
