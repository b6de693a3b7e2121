"""Between an environment's rewards and the service's scores, which run from 0 to 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from afterdraw.rl.episodes import Episode, Label
from afterdraw.stats import Floats


@dataclass(frozen=True)
class Rating:
    """`low` and `high` are the worst and the best return or, `per_step`, a step's reward."""

    low: float = 0
    high: float = 1
    per_step: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low < np.inf:
            raise ValueError("`low` must be below `high`.")

    @property
    def rubric(self) -> dict[str, Any]:
        """For the stream that takes the episodes."""
        if self.per_step:
            return {"questions": [{"name": "steps", "type": "steps", "prompt": "Mark each step"}]}
        question = {"name": "return", "type": "number", "prompt": "How good was the episode?"}
        return {"questions": [question | {"min": self.low, "max": self.high}]}

    def answers(self, rewards: Floats) -> dict[str, Any]:
        if self.per_step:
            return {"steps": self._scaled(rewards).tolist()}
        return {"return": float(np.clip(np.sum(rewards), self.low, self.high))}

    def score(self, rewards: Floats) -> float:
        return float(self._scaled(rewards if self.per_step else np.sum(rewards)).mean())

    def total(self, episode: Episode, score: float) -> float:
        return (self.low + score * (self.high - self.low)) * (len(episode) if self.per_step else 1)

    def label(self, episode: Episode, row: Mapping[str, Any]) -> Label:
        """What nobody could judge has no marks, and is the worst case."""
        total, answers = self.total(episode, row["score"]), row["answers"]
        foreign = ("return" if self.per_step else "steps") in answers
        if foreign or abs(answers.get("return", total) - total) > 1e-6 * (self.high - self.low):
            raise ValueError(f"The stream's rubric is not that of {self}. Use its `rubric`.")
        rewards = None
        if self.per_step:
            marks = np.array(answers.get("steps", row["score"]), float)
            rewards = self.low + np.broadcast_to(marks, len(episode)) * (self.high - self.low)
        return Label(episode, total, rewards, row["weight"])

    def _scaled(self, values: Any) -> Floats:
        return np.asarray(np.clip((np.asarray(values) - self.low) / (self.high - self.low), 0, 1))
