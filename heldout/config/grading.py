"""How people grade disputed outputs."""

from datetime import timedelta

from pydantic import Field

from heldout.config.section import Duration, Section


class Grading(Section):
    agree: int = Field(default=2, ge=1, le=5)  # graders who must agree to settle a dispute
    daily_cap: int = Field(default=10, ge=0)  # new threads a day
    remind_after: Duration = Field(default=timedelta(days=1), gt=timedelta(0))
    reassign_after: Duration = Field(default=timedelta(days=3), gt=timedelta(0))
    sample: int = Field(default=30, ge=0)  # outputs drawn to check a new judge
    weekly_sample: int = Field(default=5, ge=0)
