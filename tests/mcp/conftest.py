import pytest

from cellside import Chat, mcp_server
from tests.mcp.launch import EVERYTHING, TOOLBOX, UNRULY
from tests.support.chats import tidy  # noqa: F401


def _kept_alive(command):
    """Chats share a server's process, so one that stays open saves each test the start."""
    chat = Chat(tools=[mcp_server(command)])
    yield lambda **options: mcp_server(command, **{"needs_approval": False, **options})
    chat.close()


@pytest.fixture(scope="session")
def toolbox():
    yield from _kept_alive(TOOLBOX)


@pytest.fixture(scope="session")
def everything():
    yield from _kept_alive(EVERYTHING)


@pytest.fixture
def unruly(tmp_path):
    def make(*faults, **options):
        return mcp_server([*UNRULY, *faults], **{"cwd": tmp_path, "needs_approval": False, **options})

    return make
