import pytest


@pytest.fixture
def save(tmp_path):
    """Write a file into the test's folder, byte for byte, and return its path."""

    def save(content, name="data.arff"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
