import pytest

from cellside.models import LiteLLMModel
from tests.support.providers import SERVERS, OllamaServer


@pytest.fixture(autouse=True)
def ollama(monkeypatch):
    """The Ollama that the environment names, so that no test reaches a real one."""
    with OllamaServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.delenv("OLLAMA_API_BASE", raising=False)
        yield server


@pytest.fixture
def serve():
    """Starts a server, and fails the test if it had to refuse a request."""
    servers = []

    def start(kind, *turns):
        servers.append(kind(*turns))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
    assert [reason for server in servers for reason in server.refused] == []


@pytest.fixture(params=SERVERS, ids=lambda kind: kind.__name__.removesuffix("Server"))
def server(request, serve):
    return serve(request.param)


@pytest.fixture
def model(server):
    return LiteLLMModel(server.model, **server.options)
