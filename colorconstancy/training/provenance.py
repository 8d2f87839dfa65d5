"""Record which images weights have seen, so that no report scores them unawares."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..datasets import Sample

_BYTES = 6


def _marks(sample: Sample) -> set[bytes]:
    """Hash the file, and its name with its label, which another rendition of it shares."""
    label = " ".join([sample.image.stem, *(f"{channel:.3f}" for channel in sample.illuminant)])
    contents = sample.image.read_bytes(), label.encode(errors="replace")
    return {hashlib.sha256(content).digest()[:_BYTES] for content in contents}


def _seen(training: dict[str, Any]) -> set[bytes]:
    packed = base64.b64decode(training.get("fingerprints", ""))
    return {packed[start : start + _BYTES] for start in range(0, len(packed), _BYTES)}


def record(samples: Sequence[Sample], earlier: dict[str, Any]) -> dict[str, Any]:
    """Return the entries of `Model.training` for some samples, after any earlier training."""
    sizes = Counter(sample.dataset_name for sample in samples)
    marks = _seen(earlier).union(*map(_marks, samples))
    return {
        "datasets": [{"name": name, "images": count} for name, count in sizes.items()],
        "fingerprints": base64.b64encode(b"".join(sorted(marks))).decode(),
        "start": {k: v for k, v in earlier.items() if k not in ("fingerprints", "history")} or None,
    }


def count_seen(samples: Sequence[Sample], training: dict[str, Any]) -> int | None:
    """Return how many samples a model was trained on, or None if it does not say."""
    seen = _seen(training)
    return sum(bool(_marks(sample) & seen) for sample in samples) if seen else None
