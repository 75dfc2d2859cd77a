import os
from types import SimpleNamespace

import pytest

from cellside.models.hosted import gateway

VARIABLE, NAME = "CUSTOM_TIKTOKEN_CACHE_DIR", "9b" * 20


@pytest.mark.parametrize(
    ("line_end", "chosen", "mended"), [(b"\r\n", "", True), (b"\n", "", False), (b"\r\n", "mine", False)]
)
def test_vocabularies_with_windows_line_ends_are_mended(monkeypatch, tmp_path, line_end, chosen, mended):
    (bundled := tmp_path / "litellm_core_utils/tokenizers").mkdir(parents=True)
    (bundled / NAME).write_bytes(original := b"IQ== 0" + line_end + b"Ig== 1" + line_end)
    monkeypatch.setattr(gateway, "find_spec", lambda name: SimpleNamespace(origin=tmp_path / "__init__.py"))
    monkeypatch.setenv("CELLSIDE_CACHE", str(cache := tmp_path / "cache"))
    monkeypatch.setenv(VARIABLE, chosen)
    gateway._mend_vocabularies()
    assert os.environ[VARIABLE] == (str(cache / "tiktoken") if mended else chosen)
    copies = {file.name: file.read_bytes() for file in cache.glob("*/*")}
    assert copies == ({NAME: b"IQ== 0\nIg== 1\n"} if mended else {})
    assert (bundled / NAME).read_bytes() == original
