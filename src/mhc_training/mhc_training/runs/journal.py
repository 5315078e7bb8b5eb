"""Shows how a run is going: a progress bar, `progress.csv` and TensorBoard curves."""

import csv
from collections.abc import Iterable
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from mhc_core.files import atomic


class Journal:
    def __init__(self, run: Path, samples: int) -> None:
        """Carries on from `samples`."""
        self._table = run / "progress.csv"
        self._earlier = self._rows_until(samples) if self._table.exists() else []
        self._columns: list[str] = []
        self._curves = SummaryWriter(str(run / "tensorboard"), purge_step=samples + 1)
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self._bar = tqdm(total=1, bar_format=layout, disable=None)

    def _rows_until(self, samples: int) -> list[dict[str, str]]:
        """A killed run has logged steps that its checkpoint does not hold, the last one in part."""
        lines = self._table.read_text().splitlines(keepends=True)
        rows = csv.DictReader(line for line in lines if line.endswith("\n"))
        return [row for row in rows if int(row["samples"]) <= samples]

    def _begin(self, columns: Iterable[str]) -> None:
        """Rows from another release keep their columns."""
        earlier = self._earlier[0] if self._earlier else {}
        self._columns = list(dict.fromkeys([*earlier, *columns]))
        with atomic(self._table) as scratch, scratch.open("w", newline="") as file:
            writer = csv.DictWriter(file, self._columns)
            writer.writeheader()
            writer.writerows(self._earlier)

    def write(self, samples: int, seconds: float, done: float, figures: dict[str, float]) -> None:
        """`done` is the share of this sitting that has passed."""
        row = {"samples": str(samples), "seconds": f"{seconds:.1f}"}
        row |= {name: f"{value:.4g}" for name, value in figures.items()}
        if not self._columns:
            self._begin(row)
        with self._table.open("a", newline="") as file:
            csv.DictWriter(file, self._columns).writerow(row)
        for name, value in figures.items():
            self._curves.add_scalar(name, value, samples)
        summary = f"{samples / 1e6:.2f}M samples, {figures['samples_per_second']:.0f}/s"
        self._bar.set_postfix_str(f"{summary}, reward {figures['reward']:.2f}", refresh=False)
        self._bar.update(min(done, 1) - self._bar.n)

    def close(self) -> None:
        self._bar.close()
        self._curves.close()
