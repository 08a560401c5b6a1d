"""A try is not called better on the strength of a rival's unsure marks."""

import pytest

from tests.support.evidence import Field
from vault.tries import _beats, _Scored


def scored(marks, outputs):
    field = Field(20).model("m", right=marks)
    results = field.measurements["m"].results
    results = [one.model_copy(update={"output_digest": text}) for one, text in zip(results, outputs, strict=True)]
    return _Scored.of(results, ["right"], {case.id: case for case in field.cases})


@pytest.mark.parametrize(("rest", "better"), [(0, True), ("unsure", False)])
def test_only_settled_misses_of_the_rival_count_as_gains(rest, better):
    new = scored([1] * 10 + ["unsure"] * 10, "n" * 10 + "s" * 10)
    rival = scored([rest] * 10 + ["unsure"] * 10, "r" * 10 + "s" * 10)
    assert _beats(new, [rival], critical=[], luck=0) == better
