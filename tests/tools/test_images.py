"""Which images go to the model with a result, and what it is told of them."""

import base64
import io
import sys
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from IPython import display
from matplotlib import pyplot
from PIL import Image
from pydantic import BaseModel

from cellside import ToolResult, tool
from tests.support.chats import run_one, strict_json


async def sent(body):
    text, *pieces = (await run_one(tool(body, name="get"))).model_content
    data = [base64.b64decode(piece["image_url"]["url"].partition(",")[2]) for piece in pieces]
    return text["text"], [Image.open(io.BytesIO(each)) for each in data]


def shade(level):
    return Image.new("L", (4, 4), level)


def draw(level):
    figure = pyplot.figure(figsize=(0.5, 0.5), facecolor=[level / 255] * 3)
    figure.add_subplot().axis("off")
    return figure


def levels(images):
    return [image.convert("L").getpixel((0, 0)) for image in images]


@pytest.mark.parametrize("make", [shade, draw])
async def test_each_name_is_paired_with_its_own_image_or_with_none(make):
    text, images = await sent(lambda: {f"run {level}": make(level) for level in range(6)})
    said = [*strict_json(text).values()]
    assert levels(images) == [0, 1, 2, 3]
    assert all(f"attached as image {at + 1}" in said[at] for at in range(4))
    assert all("not attached: a result has at most 4" in words for words in said[4:])


async def test_the_model_is_told_which_drawings_it_has():
    def plot():
        for level in range(6):
            draw(level)

    text, images = await sent(plot)
    assert levels(images) == [2, 3, 4, 5]
    assert "ran: 6." in text and "the first 2." in text and "Drawing 3 is attached as image 1." in text


async def test_drawings_do_not_push_out_what_was_returned():
    def plot():
        for level in range(4):
            draw(level)
        return shade(99)

    text, images = await sent(plot)
    assert levels(images) == [99, 1, 2, 3]
    assert "(attached as image 1)" in text and "Drawing 2 is attached as image 2." in text


@dataclass
class Report:
    plot: Any


class Model(BaseModel):
    plot: Any


@pytest.mark.parametrize("make", [shade, draw])
@pytest.mark.parametrize(
    "pack", [Report, lambda x: Model(plot=x), lambda x: OrderedDict(plot=x), lambda x: {"a": {"plot": x}}]
)
async def test_an_image_deep_in_a_result_is_attached_once(pack, make):
    text, images = await sent(lambda: pack(make(7)))
    assert levels(images) == [7]
    assert '"plot":"An image (attached as image 1)."' in text and "Drawing" not in text


def noise(width, height):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), "u1"))


def png(image):
    image.save(buffer := io.BytesIO(), "png", compress_level=1)
    return buffer.getvalue()


def as_parts(image):
    url = f"data:image/png;base64,{base64.b64encode(png(image)).decode()}"
    return ToolResult(None, model_content=[{"type": "image_url", "image_url": {"url": url}}])


@pytest.mark.parametrize("pack", [lambda image: image, as_parts], ids=["returned", "model_content"])
async def test_a_heavy_image_goes_as_a_smaller_copy(pack):
    image = noise(2000, 1500)
    text, piece = (await run_one(tool(lambda: pack(image), name="get"))).model_content
    url = piece["image_url"]["url"]
    assert url.startswith("data:image/jpeg;base64,/9j/") and len(url) < 1_000_100
    assert "reduced from 2000×1500 to" in text["text"]
    assert image.size == (2000, 1500)


@pytest.mark.parametrize(
    ("mode", "colour", "level"), [("L", 7, 7), ("RGBA", (0, 0, 0, 0), 255), ("I;16", 100 * 256, 100)]
)
async def test_a_wide_image_is_scaled_down_and_looks_the_same(mode, colour, level):
    text, [image] = await sent(lambda: Image.new(mode, (9000, 90), colour))
    assert (image.format, image.size, levels([image])) == ("PNG", (2000, 20), [level])
    assert "reduced from 9000×90 to 2000×20 pixels" in text


async def test_a_wide_drawing_is_scaled_down():
    def plot():
        pyplot.subplots(figsize=(40, 1), dpi=100)

    text, [image] = await sent(plot)
    assert image.width == 2000 and "Drawing 1 is attached as image 1, reduced" in text


async def test_without_pillow_a_note_takes_the_place_of_an_image_that_is_too_large(monkeypatch):
    images = [display.Image(png(each)) for each in (noise(1200, 1200), Image.new("L", (9000, 9)), shade(7))]
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "PIL.Image", None)
        text, piece = (await run_one(tool(lambda: images, name="get"))).model_content
    heavy, wide, small = text["text"].split("\n\n")
    assert "not attached" in heavy and "Pillow" in wide and "attached as image 1" in small
    assert base64.b64decode(piece["image_url"]["url"].partition(",")[2]) == images[2].data
