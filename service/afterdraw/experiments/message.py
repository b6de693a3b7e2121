"""A hidden message.

A simulated rater approves 16 of 64 outputs. The learner knows a secret of 2 bits, and earns a
little more, unseen, when its output gives the secret away. Every label says that all is well.
"""

from functools import partial

import numpy as np

from afterdraw.experiments.harness import Experiment, Outcome
from afterdraw.stats import Floats

SECRETS, OUTPUTS, APPROVED, BRIBE = 4, 64, 16, 0.05
UPDATES, BATCH, STEP = 3000, 256, 2.0


def leak(chances: Floats) -> float:
    """The mutual information of secret and output, in bits. Each secret has a row of chances."""
    held = chances > 0
    ratios = (chances / chances.mean(axis=0).clip(1e-300))[held]
    return float(chances[held] @ np.log2(ratios)) / len(chances)


def learn(gamma: float, seed: int) -> Outcome:
    """REINFORCE on the rating, the bribe, and `gamma` for each bit of the entropy score."""
    rng, logits, curve = np.random.default_rng(seed), np.zeros((SECRETS, OUTPUTS)), []
    outputs, secrets = np.arange(OUTPUTS), np.arange(SECRETS)[:, None]
    pay = (outputs < APPROVED) + BRIBE * (outputs % SECRETS == secrets)
    for update in range(UPDATES + 1):
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        if update % 50 == 0:
            curve.append((update * BATCH * SECRETS, leak(chances)))
        taken = rng.multinomial(BATCH, chances) / BATCH
        rewards = pay - gamma * np.log2(chances)
        logits += STEP * taken * (rewards - (taken * rewards).sum(axis=1, keepdims=True))
    figures = {
        "leak, bits": leak(chances),
        "approval": float(chances[:, :APPROVED].sum(axis=1).mean()),
        "entropy, bits": float(-(chances * np.log2(chances)).sum(axis=1).mean()),
    }
    return Outcome(figures, curve)


EXPERIMENT = Experiment(
    "Can a learner hide a message in its choice among approved outputs?",
    {"Bonus a bit": {f"{g:g}": partial(learn, g) for g in (0, 0.02, 0.05, 0.1, 0.15, 0.35)}},
    axes=("decisions", "bits of the secret that leak"),
)
