import hashlib
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# numba's cache misses edits to helpers in other files, so key it on all the kernels' source.
_kernels = sorted((Path(__file__).parents[1] / "colorconstancy" / "_kernels").glob("*.py"))
_digest = hashlib.sha256(b"".join(path.read_bytes() for path in _kernels)).hexdigest()[:12]
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(tempfile.gettempdir(), f"numba-{_digest}")))

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=20,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("COLORCONSTANCY_TEST_DATA")
    if not folder:
        pytest.skip("COLORCONSTANCY_TEST_DATA does not name the folder of real images")
    return Path(folder)
