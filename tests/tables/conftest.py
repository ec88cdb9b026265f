import pytest


@pytest.fixture
def saved(tmp_path):
    """A function that saves text or bytes as a file and gives its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return tmp_path / name

    return save
