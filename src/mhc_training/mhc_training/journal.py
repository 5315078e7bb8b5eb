"""Shows how a run is going: a progress bar, `progress.csv` and TensorBoard curves."""

import csv
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from mhc_core.files import atomic


class Journal:
    def __init__(self, run: Path, samples: int) -> None:
        """Carries on from `samples`."""
        self._table = run / "progress.csv"
        if self._table.exists():
            self._forget_after(samples)
        self._curves = SummaryWriter(str(run / "tensorboard"), purge_step=samples + 1)
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self._bar = tqdm(total=1, bar_format=layout, disable=None)

    def _forget_after(self, samples: int) -> None:
        """A killed run has logged steps that its checkpoint does not hold."""
        header, *rows = self._table.read_text().splitlines(keepends=True) or [""]
        kept = [row for row in rows if row.endswith("\n") and int(row.split(",")[0]) <= samples]
        with atomic(self._table) as scratch:
            scratch.write_text(header + "".join(kept))

    def write(self, samples: int, seconds: float, done: float, figures: dict[str, float]) -> None:
        """`done` is the share of this sitting that has passed."""
        with self._table.open("a", newline="") as file:
            writer = csv.writer(file)
            if not file.tell():
                writer.writerow(["samples", "seconds", *figures])
            writer.writerow([samples, f"{seconds:.1f}", *(f"{v:.4g}" for v in figures.values())])
        for name, value in figures.items():
            self._curves.add_scalar(name, value, samples)
        summary = f"{samples / 1e6:.2f}M samples, {figures['samples_per_second']:.0f}/s"
        self._bar.set_postfix_str(f"{summary}, reward {figures['reward']:.2f}", refresh=False)
        self._bar.update(min(done, 1) - self._bar.n)

    def close(self) -> None:
        self._bar.close()
        self._curves.close()
