from pathlib import Path

import pytest

pytest_plugins = [f"tests.support.{name}" for name in ("api", "databases", "leaks", "slack", "team")]

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
