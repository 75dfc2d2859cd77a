import os

from hypothesis import settings

os.environ["LITELLM_OFFLINE_MODE"] = "true"
for name in [name for name in os.environ if name.endswith("_API_KEY")] + ["CELLSIDE_MODEL"]:
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
