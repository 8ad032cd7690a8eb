"""Taking many learners through their lives, in short jobs that any thread or machine can run.

A life is cut into stages, and a job is one stage for a few learners. Short jobs keep Ctrl-C and
the progress bar working. Each learner has a random stream of its own for each stage, so what
it becomes depends only on the seed and its number.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from .._parallel import progress, run_jobs
from ._tokens import Tokens
from .rules import cue_weights, hear
from .settings import Rules

BLOCK = 2500  # tokens drawn in one go. Changing this or STAGE_SECONDS changes what a seed gives.
SECONDS_PER_UPDATE = 8e-9  # roughly, for one component on one trial
STAGE_SECONDS = 0.1  # for one learner
JOB_SECONDS = 0.02, 0.5  # long enough to be worth handing out, short enough to wait for


def as_records(rules: Sequence[Rules]) -> np.ndarray:
    """An array of `rules`, in which compiled code can read each field by its name."""
    names = [field.name for field in fields(Rules)]
    rows = [tuple(getattr(rule, name) for name in names) for rule in rules]
    return np.array(rows, dtype=[(name, float) for name in names])


def room_for(n: int) -> np.ndarray:
    """An array for a compiled loop to fill, with a margin that keeps other arrays away.

    If two arrays happen to lie close in memory, the loop takes their numbers one at a time, and
    adds them in another order. The last digit would then depend on more than the seed.
    """
    margin = 64  # floats: more than any processor's loop takes in one step
    return np.empty(margin + n + margin)[margin:-margin]


@dataclass(frozen=True)
class Population:
    """All that the learners share. `rules` has a record for each mixture, in z-scores."""

    tokens: Tokens
    rules: np.ndarray
    K: int
    ages: np.ndarray  # of the snapshots, in rising order
    entropy: list[int]  # the start of every learner's seed

    @property
    def trial_seconds(self) -> float:
        return SECONDS_PER_UPDATE * len(self.rules) * self.K

    def newborn(self, rng: np.random.Generator) -> np.ndarray:
        """One learner's starting mixtures, as (mixture, μ σ φ, component)."""
        mixtures = np.empty((len(self.rules), 3, self.K))
        for mixture, rules in zip(mixtures, self.rules, strict=True):
            mixture[0] = rng.normal(rules["start_mean"], rules["start_spread"], self.K)
            mixture[1] = rules["start_sigma"]
            mixture[2] = 1 / self.K
        return mixtures

    def live(
        self, mixtures: np.ndarray, rng: np.random.Generator, start: int, stops: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Train one learner from the age `start`. Its mixtures and weights at each of `stops`."""
        n_cues = len(self.rules) - 1
        states = np.empty((len(stops), *mixtures.shape))
        weights = np.empty((len(stops), n_cues))
        r, w = room_for(self.K), room_for(n_cues)
        age, unheard = start, np.empty((0, n_cues))
        for slot, stop in enumerate(stops):
            while age < stop:
                if len(unheard) == 0:
                    unheard = self.tokens.draw(BLOCK, rng)
                heard, unheard = unheard[: stop - age], unheard[stop - age :]
                hear(mixtures, heard, self.rules, self.tokens.directions, r, w)
                age += len(heard)
            states[slot] = mixtures
            cue_weights(mixtures, weights[slot])
        return states, weights

    def job(
        self, numbers: range, so_far: np.ndarray, start: int, stops: Sequence[int]
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """`live` for the learners with these numbers, whose mixtures at `start` are `so_far`."""
        lives = []
        for number, mixtures in zip(numbers, so_far, strict=True):
            rng = np.random.default_rng([*self.entropy, number, start])
            mixtures = self.newborn(rng) if start == 0 else np.array(mixtures)
            lives.append(self.live(mixtures, rng, start, stops))
        return lives

    def train(self, n: int, workers: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The `states` and `weights` of n learners, with the axes that `Learners` describes."""
        trials = int(self.ages[-1])
        stage = BLOCK * max(1, round(STAGE_SECONDS / self.trial_seconds / BLOCK))
        starts = range(0, trials, stage)
        batches = self._batches(n, min(stage, trials))

        so_far = np.empty((n, len(self.rules), 3, self.K))
        states = np.empty((n, len(self.ages), *so_far.shape[1:]))
        weights = np.empty((n, len(self.ages), len(self.rules) - 1))
        with progress(len(starts) * len(batches), "Learning") as bar:
            for start in starts:
                end = min(start + stage, trials)
                slots = np.flatnonzero((start <= self.ages) & (self.ages <= end))
                stops = [*self.ages[slots].tolist(), end]
                jobs = [
                    (batch, so_far[batch.start : batch.stop], start, stops) for batch in batches
                ]
                seconds = n * (end - start) * self.trial_seconds
                done = run_jobs(
                    self.job,
                    jobs,
                    seconds=seconds,
                    workers=workers,
                    threads=True,
                    after_each=bar.update,
                )
                lives = (life for batch in done for life in batch)
                for number, (own_states, own_weights) in enumerate(lives):
                    so_far[number] = own_states[-1]
                    states[number, slots] = own_states[:-1]
                    weights[number, slots] = own_weights[:-1]
        return states.transpose(1, 3, 4, 2, 0), weights.transpose(1, 2, 0)

    def _batches(self, n: int, trials: int) -> list[range]:
        """The learners' numbers, in runs that make about fifty jobs of a suitable length."""
        seconds_each = max(trials * self.trial_seconds, 2e-4)  # the least is a learner's set-up
        job_seconds = np.clip(n * seconds_each / 50, *JOB_SECONDS)
        size = max(1, int(job_seconds / seconds_each))
        return [range(first, min(first + size, n)) for first in range(0, n, size)]
