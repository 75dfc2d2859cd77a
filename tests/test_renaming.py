from pathlib import Path
from types import SimpleNamespace

import pytest

from cellside import renaming


@pytest.fixture
def busy(monkeypatch, tmp_path):
    """Makes the next renames fail as they do on Windows while another program has the file open."""

    def refuse(times, platform):
        refusals, replace = iter(range(times)), Path.replace

        def sometimes(self, target):
            if next(refusals, None) is not None:
                raise PermissionError(13, "The file is in use")
            return replace(self, target)

        monkeypatch.setattr(Path, "replace", sometimes)
        monkeypatch.setattr(renaming, "sys", SimpleNamespace(platform=platform))
        (source := tmp_path / "new").write_text("new")
        (target := tmp_path / "old").write_text("old")
        return source, target

    return refuse


def test_windows_is_given_time_to_let_go_of_a_file(busy):
    source, target = busy(3, "win32")
    renaming.move_into_place(source, target, patience=60)
    assert (source.exists(), target.read_text()) == (False, "new")


@pytest.mark.parametrize(("times", "platform"), [(10**6, "win32"), (1, "linux")])
def test_a_refusal_that_stands_is_raised_and_loses_neither_file(busy, times, platform):
    source, target = busy(times, platform)
    with pytest.raises(PermissionError):
        renaming.move_into_place(source, target, patience=0.1)
    assert (source.read_text(), target.read_text()) == ("new", "old")
