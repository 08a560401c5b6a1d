"""Logging that cannot repeat a payload: a modal's submission echoes the sealed text that it showed."""

import logging
import traceback
from pathlib import Path

from slack_sdk.errors import SlackApiError

log = logging.getLogger("heldout.slack")


def cause(error: BaseException) -> str:
    """Slack's error code, or the exception's class. Never its message."""
    if not isinstance(error, SlackApiError):
        return type(error).__name__
    data = getattr(error.response, "data", None)
    return str(data["error"]) if isinstance(data, dict) and "error" in data else "service_unavailable"


def log_failure(what: str, error: BaseException) -> None:
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    log.error("%s failed: %s at %s", what, cause(error), trail)


def _without_content(record: logging.LogRecord) -> bool:
    error = record.exc_info[1] if record.exc_info else None
    record.msg = "Slack's library reported %s in %s"
    record.args = (cause(error) if error else "a problem", record.funcName)
    record.exc_info = None
    return True


def library_logger() -> logging.Logger:
    """For Bolt and the SDK, which log whole payloads. Bolt copies its level and filter to each logger it makes."""
    for name in ("slack_sdk", "slack_bolt"):
        logging.getLogger(name).setLevel(logging.ERROR)
    logger = logging.getLogger("slack_bolt.heldout")
    logger.setLevel(logging.ERROR)
    logger.addFilter(_without_content)
    return logger
