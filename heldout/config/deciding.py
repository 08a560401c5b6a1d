"""What the pick must respect besides the bars, and how its scores are broken down."""

from pydantic import Field

from heldout.config.section import Duration, Section


class Ceilings(Section):
    cost_per_case: float | None = Field(default=None, ge=0)  # USD, without the judge
    latency: Duration | None = None  # of the median call

    def exceeded_by(self, cost_per_case: float | None, latency: float | None) -> tuple[str, ...]:
        """An unknown figure is not known to be under its ceiling."""
        limits = {
            "cost_per_case": (cost_per_case, self.cost_per_case),
            "latency": (latency, None if self.latency is None else self.latency.total_seconds()),
        }
        return tuple(
            name
            for name, (figure, limit) in limits.items()
            if limit is not None and (figure is None or round(figure, 12) > limit)
        )


class Slices(Section):
    by: str | None = None  # a tag family, such as `area` for area:tax; by default the one that slices most cases
    min_matters: int = Field(default=5, ge=2)
