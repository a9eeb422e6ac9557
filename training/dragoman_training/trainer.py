"""The training loop: step, report, and now and then save and validate."""

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager

import torch
from torch._dynamo.exc import TorchDynamoException

from dragoman.errors import DeviceError
from dragoman.models.bundle import Bundle
from dragoman_training.borrowed_encoder import borrows_encoder, encoder_weights
from dragoman_training.checkpoints import Checkpoints, TrainingProgress
from dragoman_training.data.batching import Step, steps
from dragoman_training.data.word_alignment import write_links
from dragoman_training.learner import Learner
from dragoman_training.log import logger
from dragoman_training.model.transformer import Transformer
from dragoman_training.preparation import TrainingJob, prepare
from dragoman_training.processes import Hardware
from dragoman_training.reporting import Reporter
from dragoman_training.run import Run, TrainingError, exclusive, open_run
from dragoman_training.schedule import Budget, last_step, learning_rate
from dragoman_training.validation_scores import validate

_MOST_FAILED_STEPS = 5  # in a row; one odd batch is skipped, but this many means divergence


class StoppedError(TrainingError):
    """A signal ended the run early, after a checkpoint."""


def train(job: TrainingJob, hardware: Hardware) -> Run:
    """Start the job's run, or resume it, and go on to its last step or its deadline."""
    budget = Budget(job.recipe.max_steps, job.max_minutes)
    try:
        with ExitStack() as held:
            if hardware.leads:
                _ = job.digests  # refuses bad files before a folder is made for them
                held.enter_context(exclusive(job.out))
                _align_if_guided(prepare(job), hardware)
            hardware.wait_for_all()
            run = open_run(job.out)
            Trainer(run, job.init, hardware, budget).train()
    except OSError as error:
        raise TrainingError(f"cannot write the run {job.out}: {error.strerror or error}") from None
    except torch.OutOfMemoryError:
        raise DeviceError("the GPU is out of memory; lower --set micro_batch_tokens=N") from None
    except TorchDynamoException as error:
        reason = str(error).partition("\n")[0]
        raise DeviceError(f"torch.compile failed ({reason}); add --set compile=false") from None
    except RuntimeError as error:
        if "DefaultCPUAllocator" not in str(error):  # it has no exception class of its own
            raise
        raise DeviceError(
            "out of memory; choose a smaller model, or lower --set micro_batch_tokens=N"
        ) from None
    return run


def _align_if_guided(run: Run, hardware: Hardware) -> None:
    if run.recipe.guided_alignment and not run.train.links_path.exists():
        logger.info("Aligning the words of the training pairs")
        write_links(run.train, run.model.spec, hardware.device)


class Trainer:
    def __init__(self, run: Run, init: Bundle | None, hardware: Hardware, budget: Budget) -> None:
        self.run = run
        self.recipe = run.recipe
        self.hardware = hardware
        self.budget = budget
        self.checkpoints = Checkpoints(run.path)

        torch.manual_seed(self.recipe.seed)
        self.model = Transformer(run.model.spec, self.recipe.dropout, self.recipe.attention_dropout)
        if self.recipe.frozen_layers is not None:
            self.model.freeze(self.recipe.frozen_layers)
        self.learner = Learner(self.model, self.recipe, hardware)
        restored = self.checkpoints.restore(self.model, self.learner.optimiser)
        if init and not restored:
            if borrows_encoder(self.recipe, init):
                self.model.load_weights({**self.model.weights(), **encoder_weights(init)})
            else:
                self.model.load_weights(init.read_weights())
        self.progress = restored or TrainingProgress()
        self.budget.max_steps = last_step(run.train, self.recipe)
        self.budget.resume(self.progress.seconds)
        self.reporter: Reporter | None = None  # the leading process has one
        self.failed_steps = 0

    def train(self) -> None:
        if self.progress.step >= self.budget.max_steps:
            logger.info("The run is already at step %d; raise --max-steps", self.progress.step)
            return
        self.hardware.wait_for_all()  # all have read the checkpoints before any is moved
        with _stop_requests() as stop, ExitStack() as held:
            if self.hardware.leads:
                self.checkpoints.remove_debris()
                self.checkpoints.set_aside_after(self.progress.step)
                self._announce()
                folder = self.run.path / "tensorboard"
                reporter = Reporter(folder, self.progress.step, self._spent())
                self.reporter = held.enter_context(closing(reporter))
            self._loop(stop)

    def _loop(self, stop: threading.Event) -> None:
        seconds, _ = self._agree(stop)
        self.progress = self.progress.model_copy(update={"seconds": seconds})
        saved = self.progress
        for step in steps(self.run.train, self.recipe, self.progress.position):
            self._learn(step)
            seconds, stopping = self._agree(stop)
            self.progress = TrainingProgress(
                step=self.progress.step + 1, position=step.following, seconds=seconds
            )
            over = self.budget.is_over(self.progress.step, seconds)
            if over or stopping or self._checkpoint_is_due(saved):
                self._save(step.epoch, validating=not stopping, last=over or stopping)
                saved = self.progress
            if over:
                return
            if stopping:
                # torchrun kills every process once one has failed, even one that is still saving.
                self.hardware.wait_for_all()
                raise StoppedError(f"stopped at step {saved.step}; the same command resumes")

    def _learn(self, step: Step) -> None:
        number, started = self.progress.step + 1, self.budget.seconds()
        rate = learning_rate(self.recipe, number, self._spent())
        result = self.learner.step(self.run.train, step.pairs, number, rate)
        self.failed_steps = 0 if result.applied else self.failed_steps + 1
        if self.failed_steps >= _MOST_FAILED_STEPS:
            raise self._diverged(number)
        if self.failed_steps:
            logger.warning("step %d is skipped: its loss or gradient is not finite", number)
        elif self.reporter:
            now = self.budget.seconds()
            spent = self.budget.spent(number, now)
            self.reporter.stepped(number, step.epoch, spent, rate, result, now - started)

    def _agree(self, stop: threading.Event) -> tuple[float, bool]:
        """Share the leader's clock and any request to stop, so that all processes decide alike."""
        mine = [self.budget.seconds() if self.hardware.leads else 0.0, float(stop.is_set())]
        values = torch.tensor(mine, dtype=torch.float64, device=self.hardware.device)
        seconds, requests = self.hardware.sum_over_processes(values)
        return seconds, requests > 0

    def _spent(self) -> float:
        return self.budget.spent(self.progress.step, self.progress.seconds)

    def _checkpoint_is_due(self, saved: TrainingProgress) -> bool:
        minutes = (self.progress.seconds - saved.seconds) / 60
        on_the_step = self.progress.step % self.recipe.checkpoint_steps == 0
        return on_the_step or minutes >= self.recipe.checkpoint_minutes

    def _save(self, epoch: int, *, validating: bool, last: bool) -> None:
        """Save a checkpoint, unless the weights give no finite loss."""
        if self.failed_steps and last:
            raise self._diverged(self.progress.step)
        if self.failed_steps or not self.reporter:  # only the leading process saves
            return
        self.reporter.summarise(self.progress.step, epoch)
        if validating:
            with self.hardware.autocast(self.recipe), self._uncompiled():
                scores = validate(self.model, self.run)
            if not math.isfinite(scores["loss"]):
                raise self._diverged(self.progress.step)
            self.reporter.validated(self.progress.step, scores)
        self.checkpoints.save(self.progress, self.model, self.learner.optimiser)
        self.checkpoints.prune(self.recipe.average)

    def _uncompiled(self) -> AbstractContextManager[object]:
        """Run the layers uncompiled: validation is too short to repay compiling them again."""
        stance: AbstractContextManager[object] = torch.compiler.set_stance("force_eager")
        return stance

    def _diverged(self, step: int) -> TrainingError:
        return TrainingError(
            f"the loss is not finite at step {step}; earlier checkpoints are intact, "
            "so run again with a lower --set learning_rate=RATE"
        )

    def _announce(self) -> None:
        hardware = self.hardware
        logger.info(
            "%s %s parameters on %d x %s in %s, at most %d tokens a pass",
            f"Resuming at step {self.progress.step}:" if self.progress.step else "Training",
            f"{sum(parameter.numel() for parameter in self.model.parameters()):,}",
            hardware.processes,
            hardware.device.type,
            "bfloat16" if hardware.uses_bfloat16(self.recipe) else "float32",
            self.learner.micro_batch_tokens,
        )


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a request to save and stop. A further Ctrl-C acts as usual.

    SIGTERM often comes twice: a job scheduler sends it to every process, and torchrun passes it on.
    """
    stop = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def request_stop(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual[signal.SIGINT])

    for number in usual:
        signal.signal(number, request_stop)
    try:
        yield stop
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
