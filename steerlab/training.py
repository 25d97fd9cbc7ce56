"""The one training loop: contrastive divergence, with momentum, sparsity, history and callbacks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ._kernels.update import momentum_step
from .batches import Moments, TrainingSet
from .divergence import Guard
from .machines.base import Hidden, Machine, Phase
from .sampling import Path, field_for, gibbs_step, tempering_step

if TYPE_CHECKING:
    from .models.base import BoltzmannMachine

MEASURE_EVERY = 16  # updates between the measurements that make up the history
VERIFY_EVERY = 64  # updates between checks for divergence


class Progress(NamedTuple):
    """What a callback is told after each update."""

    step: int  # updates done in this run
    n_steps: int  # updates planned
    epoch: int  # epochs finished
    end_of_epoch: bool
    verified: bool  # the parameters have just been checked for divergence


Callback = Callable[["BoltzmannMachine", Progress], bool | None]


@dataclass
class TrainingState:
    """All that a run needs, beside the parameters, to carry on as if it had never stopped."""

    seed: int
    rng: np.random.Generator
    variance: float  # of the data
    fingerprint: list[float]  # of the data, to recognise it again
    step: int = 0  # updates done in this run
    updates: int = 0  # and in all runs
    epochs_before: int = 0  # epochs of the runs before this one
    velocity: dict[str, np.ndarray] = field(default_factory=dict)
    offsets: dict[str, np.ndarray] = field(default_factory=dict)  # for centred gradients
    chains: np.ndarray | None = None  # (kinds, temperatures, n, ...)
    measurements: list[list[float]] = field(default_factory=list)  # of the epoch under way


def train(
    model: BoltzmannMachine,
    data: TrainingSet,
    n_epochs: int,
    anneal: bool,
    callbacks: Sequence[Callback],
) -> None:
    """Update `model` until `n_epochs` are done or a callback returns True."""
    state, n_steps = model.training_state_, n_epochs * data.n_batches
    for name in model.PARAMETERS:  # the layout in which the update works in place
        setattr(model, name, np.array(getattr(model, name), np.float32, order="F"))
        velocity = state.velocity.get(name, np.zeros_like(getattr(model, name)))
        state.velocity[name] = np.array(velocity, np.float32, order="F")

    quiet = np.errstate(over="ignore", invalid="ignore")  # the guard reports these better
    with quiet, Guard(model, data.moments) as guard, _progress_bar(model, n_steps) as advance:
        for epoch in range(state.step // data.n_batches, n_epochs):
            shuffle = np.random.default_rng([state.seed, state.epochs_before + epoch])
            for v in data.batches(shuffle, skip=state.step % data.n_batches):
                # Annealing holds the rate for half the run, then lowers it evenly toward zero.
                factor = min(1.0, 2 * (1 - state.step / n_steps)) if anneal else 1.0
                measure = state.step % data.n_batches % MEASURE_EVERY == 0
                update(model, v, data.moments, factor * model.learning_rate_, measure)
                state.step += 1
                end_of_epoch = state.step % data.n_batches == 0
                if end_of_epoch:
                    _close_epoch(model)
                due = state.step % VERIFY_EVERY == 0 or state.step == n_steps
                early = state.updates in (1, 4, 16)  # so that even a slow run has something to keep
                verified = (due or early) and guard.verify(v, lenient=not due)
                advance()
                progress = Progress(
                    state.step, n_steps, epoch + end_of_epoch, end_of_epoch, verified
                )
                if any([callback(model, progress) for callback in callbacks]):
                    guard.verify(v)
                    return


def update(
    model: BoltzmannMachine, v: np.ndarray, moments: Moments, rate: float, measure: bool
) -> None:
    """One step up the log-likelihood: statistics of the data, minus those of model samples.

    `v` is a batch of the data, and `moments` are those of all of it.
    """
    state, machine = model.training_state_, model._learning_machine(v)
    hidden = machine.infer(v, state.rng)
    fantasy = _fantasy(model, machine, v, hidden, moments)
    gradient = machine.gradient(
        Phase(v, hidden, 1 / len(v), sparsity_emphasis(hidden.on, *model._sparsity())),
        Phase(fantasy, machine.infer(fantasy, state.rng), -1 / len(v)),
        sigma=model.learn_sigma,
    )
    if measure:
        error = np.mean((machine.visible.mean(machine.field(hidden.outcome)) - v) ** 2)
        state.measurements.append([float(error), float(hidden.on.mean())])

    direction = model._direction(gradient, v, hidden)
    for name in model.PARAMETERS:
        decay = model.weight_decay if name == "components_" else 0.0
        value, velocity = getattr(model, name), state.velocity[name]
        momentum_step(value, velocity, direction[name], rate, model.momentum, decay)
    if model.learn_sigma:  # a step in log σ, which keeps σ positive
        slope = np.clip(gradient["sigma_"] * model.sigma_ / v[0].size, -1, 1)
        model.sigma_ *= float(np.exp(min(rate / (1 - model.momentum), 0.05) * slope))
    model._constrain(rate)
    state.updates += 1


def sparsity_emphasis(on: np.ndarray, target: float | None, cost: float) -> np.ndarray | float:
    """The factor on each unit's data statistics that adds the sparsity penalty's gradient.

    The penalty is `cost` times the cross-entropy between `target` and q, the mean activity of a
    unit or plane. Its slope is (q − target) / q(1 − q), and ∂p(on)/∂driveₖ = pₖ · (1 − p(on)).
    """
    if target is None:
        return 1.0
    q = on.mean(axis=(0, *range(2, on.ndim)), keepdims=True)
    return 1 + cost * (target - q) / (q * (1 - q) + 1e-6) * (1 - on)


def _fantasy(
    model: BoltzmannMachine, machine: Machine, v: np.ndarray, hidden: Hidden, moments: Moments
) -> np.ndarray:
    """Samples of the model: from chains that start at the data (CD), or that never restart."""
    state = model.training_state_
    if model.sampler == "cd":
        fantasy = model._hold(machine.visible.sample(machine.field(hidden.outcome), state.rng), v)
        for _ in range(model.n_gibbs_steps - 1):
            fantasy = model._hold(gibbs_step(machine, fantasy, state.rng), v)
        return fantasy

    # Where the image picks the weights, each choice keeps chains of its own.
    n_kinds, kind = model._chain_kinds(machine)
    rungs = model.n_temperatures if model.sampler == "tempering" else 1
    shape = (n_kinds, rungs, max(len(v), min(model.batch_size, len(v) + 1)), *v.shape[1:])
    chains = state.chains
    if chains is None or chains[:, :, : len(v)].shape != (n_kinds, rungs, *v.shape):
        chains = state.chains = np.resize(v, shape)
    ladder = chains[kind, :, np.arange(len(v))].swapaxes(0, 1)
    if rungs == 1:
        for _ in range(model.n_gibbs_steps):
            ladder[0] = gibbs_step(machine, ladder[0], state.rng)
    else:  # the hottest model has the data's mean, and so lies amid its modes
        centre = np.broadcast_to(moments.mean_for(v), v.shape)
        path = Path(machine, field_for(machine, centre))
        for _ in range(model.n_gibbs_steps):
            tempering_step(path, ladder, state.rng)
    chains[kind, :, np.arange(len(v))] = ladder.swapaxes(0, 1)
    return ladder[0]


def _close_epoch(model: BoltzmannMachine) -> None:
    error, activity = np.mean(model.training_state_.measurements, axis=0).tolist()
    model.history_["reconstruction_error"].append(error)
    model.history_["activity"].append(activity)
    model.training_state_.measurements = []


@contextmanager
def _progress_bar(model: BoltzmannMachine, n_steps: int) -> Iterator[Callable[[], object]]:
    if not model.verbose:
        yield lambda: None
        return
    from tqdm.auto import tqdm  # a widget in a notebook, text in a terminal

    name, done = type(model).__name__, model.training_state_.step
    with tqdm(total=n_steps, initial=done, desc=name, unit=" updates") as bar:

        def advance() -> None:
            if errors := model.history_["reconstruction_error"]:
                bar.set_postfix_str(f"error {errors[-1]:.4g}", refresh=False)
            bar.update()

        yield advance
