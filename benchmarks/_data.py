"""The real datasets that the benchmarks run on."""

import argparse
from pathlib import Path

from glebridge.arff import Dataset, read_arff


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    result.add_argument("--data", type=Path, default=default, help="holds NAME/NAME-train.arff")
    return result


def load(folder: Path, name: str) -> Dataset:
    """The whole dataset: its one file, or else its training and test files joined."""
    whole = folder / name / f"{name}.arff"
    if whole.exists():
        return read_arff(whole)
    parts = [read_arff(whole.with_stem(f"{name}-{part}")) for part in ("train", "test")]
    return Dataset.concat(parts)
