"""Trains or fine-tunes a model, in one process or many."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import (
    Names,
    Path,
    as_count,
    as_limits,
    as_names,
    as_number,
    as_path,
    as_text,
    reading,
)
from ._inputs import Inputs
from ._progress import Progress
from .errors import InvalidArgumentError, InvalidTypeError, UnsupportedError
from .graph import Graph
from .model import Model, TensorInfo

Batch = Mapping[str, Any]


class Trainer:
    """Minimises the mean of a model's loss. A step that fails, or is stopped, changes nothing.

    >>> trainer = scull.Trainer(graph, "adam", learning_rate=1e-3, loss="cost")
    >>> trainer.fit(batches, epochs=5, checkpoint="tagger.ckpt", resume=True)
    >>> trainer.save("tuned", outputs="tags")

    Under mpirun it is data-parallel. Every rank must then make the same calls to the constructor,
    step, fit and the methods that take a path. Only rank 0 prints and writes.

    Args:
        model: A Graph, which is left as it is, or a path that Model takes.
        optimizer: "sgd", "momentum", "adam", "adagrad", "rmsprop", "ftrl" or "lamb".
        loss: An output or any other variable. By default the only output.
        clip_global_norm: Scales all gradients down together, to an L2 norm of at most this.
        freeze: Parameters to leave alone, beside the graph's. * stands for any characters.
        train_dropout, train_batch_norm: False keeps that operator as at inference.
        seed: Of dropout and the samplers.
        device, threads, isa, optimize, limits: As for Model. "gpu" gives each rank its own.
        data_parallel: False trains alone, even under mpirun.
        options: The optimiser's, such as `mu=0.9` or `lazy_mode=True`: see docs/training.md.
    """

    def __init__(
        self,
        model: Graph | Path,
        optimizer: str = "adam",
        learning_rate: float = 1e-3,
        *,
        loss: str | _core.Var = "",
        clip_global_norm: float | None = None,
        freeze: Names = (),
        train_dropout: bool = True,
        train_batch_norm: bool = True,
        seed: int = 0,
        device: str = "cpu",
        threads: int = 0,
        isa: str | None = None,
        optimize: bool = True,
        limits: Mapping[str, int | str] | None = None,
        data_parallel: bool = True,
        **options: float | bool,
    ) -> None:
        if not isinstance(model, Graph | str | bytes | os.PathLike):
            raise InvalidTypeError(f"model must be a Graph or a path, got {type(model).__name__}")
        graph = model.copy() if isinstance(model, Graph) else Graph.load(model)
        if clip_global_norm is not None:
            clip_global_norm = as_number("clip_global_norm", clip_global_norm)
        self._group = _core.Group.world() if data_parallel else _core.Group()
        self._trainer = _core.Trainer(
            graph._builder,
            self._group,
            loss.name if isinstance(loss, _core.Var) else as_text("loss", loss),
            _optimizer(optimizer, options),
            as_number("learning_rate", learning_rate),
            clip_global_norm,
            as_names("freeze", freeze),
            bool(train_dropout),
            bool(train_batch_norm),
            as_count("seed", seed, bits=64),
            as_text("device", device),
            as_count("threads", threads),
            isa and as_text("isa", isa),
            bool(optimize),
            as_limits(limits),
        )
        self._lock = threading.RLock()  # a step runs without the GIL
        self._stepping = False
        self._model_options: dict[str, Any] = {
            "device": device,
            "threads": threads,
            "isa": isa,
            "limits": limits,
        }
        self._parameter_names = [var.name for var in graph.parameters]
        declared = {
            v.name: TensorInfo(v.name, v.dtype, v.shape, v.lod_levels) for v in graph.inputs
        }
        self._infos = tuple(declared[name] for name in self._trainer.inputs())
        self._inputs = Inputs(
            {info.name: info.dtype for info in self._infos}, device, unread=declared
        )

    @property
    def inputs(self) -> tuple[TensorInfo, ...]:
        """What the loss needs of a batch. The model's other inputs may be there too."""
        return self._infos

    @property
    def trained(self) -> list[str]:
        """The parameters that the optimiser updates."""
        return self._trainer.trained()

    @property
    def steps(self) -> int:
        """How many have succeeded, with those before a loaded checkpoint."""
        with self._lock:
            return self._trainer.steps()

    @property
    def learning_rate(self) -> float:
        """It may be changed between steps."""
        with self._lock:
            return self._trainer.learning_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        with self._lock:
            self._trainer.learning_rate = as_number("learning_rate", value)

    @property
    def rank(self) -> int:
        """This process's number among those that train together."""
        return self._group.rank

    @property
    def size(self) -> int:
        """How many processes train together."""
        return self._group.size

    def __repr__(self) -> str:
        return f"<scull.Trainer of {len(self.trained)} parameters after {self.steps} steps>"

    # Training

    def step(self, batch: Batch | Sequence[Batch]) -> float:
        """Updates the parameters once, and returns the mean loss from before. It releases the GIL.

        A batch is what Model.run takes. A list of them, and those of the other ranks, count as one.
        """
        return self._step(batch, None)

    def profile(self, batch: Batch | Sequence[Batch]) -> dict[str, float]:
        """Makes a step, and gives the seconds of each operator and the update, longest first."""
        profiler = _core.Profiler()
        self._step(batch, profiler)
        return dict(sorted(profiler.seconds().items(), key=lambda event: -event[1]))

    def fit(
        self,
        batches: Iterable[Batch] | Callable[[int], Iterable[Batch]],
        epochs: int = 1,
        *,
        batches_per_step: int | None = None,
        checkpoint: Path | None = None,
        checkpoint_every: int | None = None,
        resume: bool = False,
        progress: bool = True,
    ) -> list[float]:
        """Goes through the batches `epochs` times, and returns the loss of each step that it made.

        Args:
            batches: A list or the like, or a function that gives those of epoch 0, 1, ... and may
                shuffle them. Every rank gives the same ones, and takes its share.
            batches_per_step: By default one for each rank.
            checkpoint: A file to write after each epoch, or every `checkpoint_every` steps and at
                the end.
            resume: Goes on from that file, if it exists, until `epochs` are done in all. The
                learning rate stays this trainer's.
            progress: Shows the step and the loss on the standard error.
        """
        epochs = as_count("epochs", epochs, least=1)
        per_step = self.size if batches_per_step is None else batches_per_step
        per_step = as_count("batches_per_step", per_step, least=1)
        if checkpoint_every is not None:
            as_count("checkpoint_every", checkpoint_every, least=1)
        if isinstance(batches, Iterator) and epochs > 1:
            raise InvalidTypeError(
                "an iterator lasts for one epoch: give a list, or a function of the epoch"
            )
        if checkpoint is None and (resume or checkpoint_every):
            raise InvalidArgumentError("resume and checkpoint_every need a checkpoint")

        with self._lock, closing(Progress(epochs, progress and self.rank == 0)) as shown:
            position = (0, 0) if checkpoint is None else self._open_checkpoint(checkpoint, resume)
            saved = self.steps
            first_epoch, done = position
            for epoch in range(first_epoch, epochs):
                source = _batches_of(batches, epoch)
                remaining = islice(source, done, None)
                while taken := list(islice(remaining, per_step)):
                    loss = self.step(taken[self.rank :: self.size])
                    done += len(taken)
                    position = (epoch, done)
                    left = _steps_left(source, done, epochs - 1 - epoch, per_step)
                    shown.step(epoch, self.steps, left, loss)
                    if checkpoint and checkpoint_every and self.steps % checkpoint_every == 0:
                        self.save_checkpoint(checkpoint, position)
                        saved = self.steps
                if done == 0:
                    raise InvalidArgumentError(f"there are no batches for epoch {epoch}")
                done = 0
                due = not checkpoint_every or epoch == epochs - 1
                if checkpoint and due and saved != self.steps:
                    self.save_checkpoint(checkpoint, position)
                    saved = self.steps
            return shown.losses

    # Results

    def get_parameter(self, name: str) -> NDArray[Any]:
        """A copy of its current value."""
        with self._lock:
            return self._trainer.get_parameter(as_text("name", name))

    def parameters(self) -> dict[str, NDArray[Any]]:
        """Copies of all of them, trained or not."""
        with self._lock:
            return {name: self.get_parameter(name) for name in self._parameter_names}

    def snapshot(self) -> Graph:
        """The graph as it was given, with the current parameters."""
        graph = Graph()
        with self._lock:
            graph._builder = self._trainer.snapshot()
        return graph

    def compile(self, outputs: Names = (), **options: Any) -> Model:
        """A Model with the current parameters. It takes Model's options, by default the trainer's.

        `outputs` name outputs or any other variables, and by default are the model's own. What they
        do not need is left out, such as the loss and its labels.
        """
        return Model(self._for_inference(outputs), **self._model_options | options)

    def save(self, folder: Path, outputs: Names = ()) -> None:
        """Writes the model that `compile` gives, as Graph.save does."""
        with self._lock:
            self._group.save(self._for_inference(outputs), as_path(folder))

    def save_checkpoint(self, path: Path, position: tuple[int, int] = (0, 0)) -> None:
        """Atomically writes all that training changes, with an epoch and the batches done in it."""
        epoch, done = (as_count("position", part, bits=63) for part in position)
        with self._lock:
            self._group.save_checkpoint(self._trainer, as_path(path), epoch, done)

    def load_checkpoint(self, path: Path) -> tuple[int, int]:
        """Returns its position. Later steps give the same bits as in the trainer that saved it."""
        with self._lock, reading(path):
            self._check_not_stepping()
            return self._trainer.load_checkpoint(as_path(path))

    def _check_not_stepping(self) -> None:
        """A signal handler runs within a step, on the thread that holds the lock."""
        if self._stepping:
            raise UnsupportedError("the trainer is in the middle of a step")

    def _step(self, batch: Batch | Sequence[Batch], profiler: _core.Profiler | None) -> float:
        batches: Sequence[Any] = batch if isinstance(batch, list | tuple) else [batch]
        with self._lock:
            self._check_not_stepping()
            try:
                self._stepping = True
                return self._trainer.step(
                    len(batches), lambda index: self._inputs.operands(batches[index]), profiler
                )
            finally:
                self._stepping = False

    def _open_checkpoint(self, path: Path, resume: bool) -> tuple[int, int]:
        """Finds out now whether it can be written, and returns the position to start from."""
        self._group.check_can_write_file(as_path(path))
        if not resume or not os.path.exists(path):
            return 0, 0
        learning_rate = self.learning_rate
        position = self.load_checkpoint(path)
        self.learning_rate = learning_rate
        return position

    def _for_inference(self, outputs: Names) -> _core.GraphBuilder:
        graph = self.snapshot()
        if names := as_names("outputs", outputs):
            graph.set_outputs({name: name for name in names})
        return _core.for_inference(graph._builder)


def _batches_of(batches: Any, epoch: int) -> Iterable[Batch]:
    source: Iterable[Batch] = batches(epoch) if callable(batches) else batches
    if isinstance(source, Mapping | str) or not isinstance(source, Iterable):
        raise InvalidTypeError(f"batches must be a list of dicts, got {type(source).__name__}")
    return source


def _steps_left(source: Iterable[Batch], done: int, later_epochs: int, per_step: int) -> int | None:
    if not isinstance(source, Sized):
        return None
    this_epoch, each_later = (len(range(start, len(source), per_step)) for start in (done, 0))
    return this_epoch + later_epochs * each_later


def _optimizer(rule: str, options: Mapping[str, float | bool]) -> _core.OptimizerOptions:
    optimizer = _core.OptimizerOptions(as_text("optimizer", rule))
    for name, value in options.items():
        if name not in optimizer.names():
            raise InvalidTypeError(
                f"{name!r} is not an argument of Trainer, nor an option of {rule}, which takes "
                f"{', '.join(optimizer.names()) or 'none'}"
            )
        is_switch = isinstance(getattr(optimizer, name), bool)
        if is_switch and not isinstance(value, bool | np.bool_):
            raise InvalidTypeError(f"{name} must be True or False, got {value!r}")
        setattr(optimizer, name, bool(value) if is_switch else as_number(name, value))
    return optimizer
