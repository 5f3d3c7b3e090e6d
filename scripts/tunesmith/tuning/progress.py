"""The progress bar: kernel, best time so far, and time left."""

from collections.abc import Sequence

from tunesmith.progress_bars import progress_bar
from tunesmith.tuning.cases import Case


class Progress:
    def __init__(self, label: str, cases: Sequence[Case]) -> None:
        self._label, self._finished = label, 0
        self._bar = progress_bar(
            label,
            total=len(cases),
            bar_format="{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}",
            smoothing=0,
        )

    def show(self, case: Case, best_ms: float) -> None:
        settings = case.settings
        left = min(
            case.seconds_left / settings.seconds, case.evaluations_left / settings.evaluations
        )
        self._bar.set_description_str(f"{self._label}: {case}", refresh=False)
        trials = len(case.history.trials)
        self._bar.set_postfix_str(f"best {best_ms:.4g} ms of {trials}", refresh=False)
        self._bar.update(self._finished + 1 - max(left, 0) - self._bar.n)

    def finish_case(self) -> None:
        self._finished += 1
        self._bar.update(self._finished - self._bar.n)

    def close(self) -> None:
        self._bar.close()
