from tests.support.chats import tidy  # noqa: F401
