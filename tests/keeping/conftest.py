import pytest

from tests.support.chats import tidy  # noqa: F401


@pytest.fixture
def path(tmp_path):
    return tmp_path / "talk.jsonl"
