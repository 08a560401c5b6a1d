"""What the person and the suite say about how to read a file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    input_columns: tuple[str, ...] = ()
    expected_columns: tuple[str, ...] = ()
    matter_column: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    require_answers: bool = True

    # From the suite: a column that its prompt or a capability names needs no option.
    prompt_variables: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    number_fields: tuple[str | None, ...] = ()  # None stands for the whole answer
    list_fields: tuple[str | None, ...] = ()
