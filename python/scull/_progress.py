"""Shows how training goes: one rewritten line on a terminal, and elsewhere a line now and then."""

import statistics
import sys
import time
from datetime import timedelta

_SECONDS_ON_A_TERMINAL = 0.2
_SECONDS_IN_A_LOG = 10.0


class Progress:
    """Each line has the mean loss since the one before, and the last that of the last step."""

    def __init__(self, epochs: int, shown: bool) -> None:
        self.losses: list[float] = []
        self._epochs = epochs
        self._file = sys.stderr if shown else None
        self._terminal = self._file is not None and self._file.isatty()
        self._start = self._shown_at = time.monotonic()
        self._shown = 0  # of the losses
        self._place = ""

    def step(self, epoch: int, step: int, steps_left: int | None, loss: float) -> None:
        self.losses.append(loss)
        total = "" if steps_left is None else f"/{step + steps_left}"
        self._place = f"epoch {epoch + 1}/{self._epochs}  step {step}{total}"
        pause = _SECONDS_ON_A_TERMINAL if self._terminal else _SECONDS_IN_A_LOG
        if steps_left != 0 and (not self._shown or time.monotonic() - self._shown_at >= pause):
            left = f"{self._duration(steps_left)} left" if steps_left else ""
            self._show(statistics.fmean(self.losses[self._shown :]), left, last=False)

    def close(self) -> None:
        if self.losses:
            self._show(self.losses[-1], f"took {self._duration(len(self.losses))}", last=True)

    def _seconds_per_step(self) -> float:
        return (time.monotonic() - self._start) / len(self.losses)

    def _duration(self, steps: int) -> timedelta:
        return timedelta(seconds=round(steps * self._seconds_per_step()))

    def _show(self, loss: float, remark: str, last: bool) -> None:
        self._shown, self._shown_at = len(self.losses), time.monotonic()
        if self._file is None:
            return
        pace = f"{1000 * self._seconds_per_step():.1f} ms/step"
        line = f"{self._place}  loss {loss:.6g}  {pace}  {remark}".rstrip()
        try:
            end = "\n" if last or not self._terminal else ""
            print(
                f"\r{line}\033[K" if self._terminal else line, end=end, file=self._file, flush=True
            )
        except OSError:
            self._file = None  # a full log must not end the training
