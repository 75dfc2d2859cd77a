import os
import socket

from hypothesis import settings

os.environ["LITELLM_OFFLINE_MODE"] = "true"
for name in [name for name in os.environ if name.endswith("_API_KEY")] + [
    "CELLSIDE_MODEL",
    "OLLAMA_API_BASE",
]:
    os.environ.pop(name, None)

# A port that this process holds but never listens on, so that no test reaches a real Ollama.
_no_ollama = socket.socket()
_no_ollama.bind(("127.0.0.1", 0))
os.environ["OLLAMA_HOST"] = f"http://127.0.0.1:{_no_ollama.getsockname()[1]}"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
