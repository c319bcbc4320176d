"""Why values are missing, in words."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from cvicube.study import AXES, Block, Results, Study

MAX_FAILURES = 1000
MAX_REASONS = 10  # for each index


@dataclass(frozen=True)
class Messages:
    failures: dict[str, list[Any]] = field(default_factory=dict)
    """Each message, with the model, sigma2, realization and algorithm where it was first seen."""
    reasons: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each index, why it was undefined, with the status that this gave."""

    @classmethod
    def of(cls, study: Study, block: Block, results: Results) -> "Messages":
        place = study.models[block.model].name, study.sigma2[block.sigma2]
        found = cls({text: [*place, r, study.algorithms[a].name] for text, (r, a) in results.failures.items()})
        for (position, reason), status in results.reasons.items():
            found.reasons.setdefault(study.indices[position].name, {})[reason] = status
        return found

    def __or__(self, later: "Messages") -> "Messages":
        reasons = {name: _first(MAX_REASONS, self.reasons.get(name, {}), some) for name, some in later.reasons.items()}
        return Messages(_first(MAX_FAILURES, self.failures, later.failures), self.reasons | reasons)

    def without(self, entries: Collection[tuple[str, str]]) -> "Messages":
        """Leave out what these models, algorithms and indices said."""
        culprits = tuple(f"{AXES[axis]} {name}: " for axis, name in entries)
        return Messages(
            {text: cell for text, cell in self.failures.items() if not text.startswith(culprits)},
            {name: some for name, some in self.reasons.items() if ("indices", name) not in entries},
        )


def _first(most: int, earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    return dict(list((earlier | later | earlier).items())[:most])
