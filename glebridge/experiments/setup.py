"""The path by which refitting.py imports this name."""

from glebridge.experiments.spec import method_from_plain as method_from_plain
