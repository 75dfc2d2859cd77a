import base64
import io
from datetime import date, timedelta

import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from cellside import ScriptedModel
from tests.support.chats import opened, scripted, texts_sent, tidy  # noqa: F401

TEXT = "name,größe\n\nAda,3\n"


def picture(kind):
    Figure(figsize=(1, 1)).savefig(buffer := io.BytesIO(), format=kind)
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


async def sent(attachments):
    chat = scripted("Seen")
    await chat.ask("Look", attachments)
    return texts_sent(chat)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_text_reads_the_same_however_it_was_saved(saved, encoding, line_end):
    path = saved("a.csv", f"\n{TEXT}\n".replace("\n", line_end).encode(encoding))
    assert await sent([path]) == f"<attachment name='a.csv'>\n{TEXT}</attachment>\n\nLook"


@pytest.mark.parametrize(
    ("name", "kind", "media_type"),
    [
        ("a.png", "png", "image/png"),
        ("misnamed.png", "jpeg", "image/jpeg"),
        ("a.WEBP", "webp", "image/webp"),
        ("download", "pdf", "application/pdf"),
    ],
)
async def test_a_binary_file_goes_as_what_it_really_is(saved, name, kind, media_type):
    data = picture(kind)
    assert f"data:{media_type};base64,{base64.b64encode(data).decode()}" in str(await sent(saved(name, data)))


async def test_figures_and_frames_attach_as_they_are():
    image, frame, _ = await sent([Figure(), pd.DataFrame({"n": range(100)})])
    assert image["image_url"]["url"].startswith("data:image/png")
    assert "\n99\n" in frame["text"]
    assert len(await sent(pd.DataFrame({"n": range(100_000)}))) < 2_000


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"", "a.txt is empty"),
        ("a.txt", b"\xef\xbb\xbf\r\n", "a.txt is empty"),
        ("a.txt", "größe".encode("latin-1"), "a.txt.*UTF-8"),
        ("a.zip", b"PK\x03\x04\0\0", "a.zip is not"),
        ("a.png", b"<html>Not found</html>", "a.png"),
    ],
)
async def test_what_cannot_be_read_is_refused_before_sending(saved, name, data, cause):
    chat = scripted()
    with pytest.raises(ValueError, match=cause):
        chat.send("Look", [saved(name, data)])
    assert chat.messages == ()


async def test_a_missing_file_or_another_object_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.txt"):
        await sent([tmp_path / "gone.txt"])
    with pytest.raises(TypeError, match="Pass a path"):
        await sent([3])


async def test_an_attachment_is_limited_to_twenty_megabytes(saved):
    assert (await sent([saved("a.txt", b"x" * 20 * 2**20)])).count("x") > 20 * 2**20
    with pytest.raises(ValueError, match=r"b\.txt.*limit of 20 MB"):
        await sent([saved("b.txt", b"x" * (20 * 2**20 + 1))])


async def test_one_that_the_model_cannot_take_is_refused_by_name(saved):
    class Blind(ScriptedModel):
        def accepts(self, media_type):
            return False

    chat = opened(Blind(["Read"]))
    with pytest.raises(ValueError, match=r"can't read images, so a\.png"):
        chat.send("Look", [saved("a.png", picture("png"))])
    assert (await chat.ask("", [saved("a.txt", b"Text")])).text == "Read"


async def test_an_edit_keeps_the_attachments(saved):
    chat = scripted("A", "B")
    await chat.ask("Look", [saved("a.txt", b"Kept")])
    chat.edit(chat.messages[0], "Read")
    await chat.wait()
    assert texts_sent(chat) == ["<attachment name='a.txt'>\nKept\n</attachment>\n\nRead"]


@pytest.mark.parametrize("library", [pd, pl])
async def test_a_small_frame_goes_whole_whatever_its_columns_hold(library):
    columns = {
        "list": [[1, 2], None],
        "took": [timedelta(days=2), None],
        "struct": [{"a": 1}, None],
        "day": [date(2024, 1, 2), None],
        "n": [0.1 + 0.2, None],
        "text": ["x" * 500, 'a "b"'],
    }
    *_, header, first, second = (await sent(library.DataFrame(columns))).split("\n</")[0].splitlines()
    assert (header, second) == (",".join(columns), ',,,,,"a ""b"""')
    assert first.startswith('"[1, 2]",') and "2 days" in first
    assert first.endswith(f",{{'a': 1}},2024-01-02,0.30000000000000004,{'x' * 500}")


async def test_an_open_file_is_one_attachment(saved):
    path = saved("a.csv", TEXT.encode())
    with saved("b.csv", TEXT.encode("latin-1")).open(encoding="latin-1") as text, path.open("rb") as binary:
        assert await sent(binary) == await sent([binary]) == await sent(path)
        assert TEXT in await sent(text)
    assert TEXT in await sent(io.StringIO(TEXT))
    Figure().savefig(written := io.BytesIO())
    assert "data:image/png" in str(await sent(written))


async def test_an_open_file_that_cannot_be_taken_is_refused_by_name(saved):
    path = saved("a.png", picture("png"))
    with path.open(encoding="utf-8") as as_text, pytest.raises(ValueError, match=r"a\.png can't be read"):
        await sent(as_text)
    with pytest.raises(ValueError, match=r"a\.png.*closed"):
        await sent(as_text)
    with pytest.raises(ValueError, match="limit of 20 MB"):
        await sent(io.BytesIO(b"x" * (20 * 2**20 + 1)))
