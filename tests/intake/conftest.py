import pytest

from heldout.errors import BadInput
from intake import ReadOptions, read_cases


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Writes a file and reads it."""
    return lambda name, content, **options: read_cases([write(name, content)], ReadOptions(**options))


@pytest.fixture
def refusal(read):
    """The one line that a file is refused with. Tests write SECRET wherever a case has text."""

    def refusal(name, content, **options):
        with pytest.raises(BadInput) as refused:
            read(name, content, **options)
        message = str(refused.value)
        assert "\n" not in message
        assert "SECRET" not in message
        return message

    return refusal
