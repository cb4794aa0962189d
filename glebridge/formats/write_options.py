"""What `write_data` hands to the writer of a format."""

from dataclasses import dataclass
from typing import Literal

from glebridge.data import Dataset


@dataclass(frozen=True)
class WriteOptions:
    sparse: bool | None = None
    style: Literal["meka", "mulan"] | None = None
    test: Dataset | None = None
