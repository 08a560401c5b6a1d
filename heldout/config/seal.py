"""How a suite's seal is kept."""

from heldout.config.model import Model
from heldout.config.section import Section


class Seal(Section):
    canary: bool = False  # a secret string travels in the system message of each sealed case's request
    require_no_training: bool = False  # sealed cases go only to models marked `no_training`

    def objection(self, name: str, model: Model) -> str | None:
        """Why sealed cases may not be sent to this model, as a clause with its remedy."""
        if self.require_no_training and not model.no_training:
            return (
                f"the suite requires providers that do not train on its cases, and {name} is not marked so; "
                "give it `no_training: true` if its terms say that"
            )
        return None
