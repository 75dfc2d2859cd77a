"""Which images go to the model with a result, and what it is told of them."""

import base64
import io
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import pytest
from matplotlib import pyplot
from PIL import Image
from pydantic import BaseModel

from cellside import tool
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
