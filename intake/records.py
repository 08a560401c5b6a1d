"""A case as a JSON object that `read_cases` reads back."""

import base64

from pydantic import JsonValue

from heldout.case import Case


def as_record(case: Case) -> dict[str, JsonValue]:
    messages: list[JsonValue] = [message.model_dump() for message in case.messages]
    record: dict[str, JsonValue] = {
        "input": case.input if case.input or not messages else messages,
        "expected": case.expected,
        "rubric": [point.model_dump(exclude_defaults=True) for point in case.rubric],
        "tags": list(case.tags),
    }
    optional: dict[str, JsonValue] = {
        "input_name": case.input_name if case.input_name != "input" else None,
        "messages": messages if case.input else None,
        "variables": dict(case.variables),
        "files": [f"data:{file.media_type};base64,{base64.b64encode(file.data).decode()}" for file in case.attachments],
        "transcript": case.transcript,
        "rephrasings": list(case.rephrasings),
        "checks": [check.model_dump(exclude_defaults=True) for check in case.checks],
        "source": case.source,
    }
    return record | {key: value for key, value in optional.items() if value}
