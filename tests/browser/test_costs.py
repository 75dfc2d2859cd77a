"""What streaming and opening cost, in things that can be counted. bench/ has the timings."""

import json

import pytest
from playwright.sync_api import expect

from bench.kernel import texts
from bench.rig.meter import PROBE
from bench.shapes import NOTE_TRANSCRIPT, await_transcript
from cellside.notebook.widget import static_file

SETUP = """
    import time
    from bench.kernel import cases, pacing, soaking, texts
"""
BUNDLE = sum(len(static_file(name).encode()) for name in ("widget.js", "style.css"))
ENVELOPE = 1_000
"""Bytes that Jupyter may wrap a message in."""


@pytest.fixture
def notebook(page, lab):
    page.add_init_script(path=PROBE)
    return lambda *cells: lab(SETUP, *cells)


def traffic(notebook):
    return notebook.page.evaluate("[probe.bytes, probe.messages]")


def test_the_core_bundle_is_within_its_budget():
    assert BUNDLE <= 220_000


def test_the_check_for_lost_text_notices_one_lost_row():
    text = texts.answer(1_000)
    assert texts.first_missing(text, text) is None
    assert texts.first_missing(text, text.replace("| 152 |", "|")) == "| Adelie | 152 | 3700.7 |"


def test_a_long_thread_is_sent_once_drawn_in_part_and_not_sent_again_with_a_reply(notebook):
    lab = notebook(
        """
        answer = texts.answer(4_000)
        chat = cases.replying(lambda: pacing.tokens(answer, 2_000), messages=texts.history(5_000))
        chat
        """
    )
    start, _ = traffic(lab)
    lab.page.evaluate(NOTE_TRANSCRIPT, texts.HISTORY_END)
    lab.run(1)
    expect(lab.log).to_contain_text(texts.HISTORY_END)
    expect(lab.log.locator(".cs-hl-keyword").last).to_be_attached()
    # The copy for the saved notebook follows the live view, once.
    await_transcript(lab)
    lab.save()
    expect(lab.page.locator(".cellside-transcript", has_text=texts.HISTORY_END)).to_be_attached()
    copy = len(json.dumps(lab.outputs(1)))
    assert copy < 1_000_000
    opened, messages = traffic(lab)
    thread = len(json.dumps(texts.history(5_000)))
    assert thread < opened - start < 1.5 * thread + 1.2 * (copy + BUNDLE + len(static_file("highlight.js")))
    assert lab.chat.locator("*").count() < 1_500

    patches = lab.evaluate("chat.widget.describe()['number']")
    began = lab.evaluate("time.monotonic()")
    lab.send("Go")
    lab.expect_reply(texts.END)
    seconds = lab.evaluate("time.monotonic()") - began
    size, count = (now - then for now, then in zip(traffic(lab), (opened, messages), strict=True))
    text = texts.answer(4_000)
    assert texts.first_missing(text, lab.log.text_content()) is None
    # A slow machine streams for longer, so the limit is on batches a second and not on the time.
    assert 0 < lab.evaluate("chat.widget.describe()['number']") - patches <= 20 * seconds + 5
    assert count <= 25 * seconds + 50
    # The text goes once to the view, and may by now have gone to the saved copy, as HTML and as plain text.
    assert len(text) < size < 5 * len(text) + count * ENVELOPE


def test_cards_open_only_their_own_comms_and_clear_closes_them(notebook):
    lab = notebook("chat = soaking.new_chat()\nchat", "await soaking.take_turns(chat, 40)")
    empty = lab.evaluate("soaking.held()['comms']")
    lab.run(1)
    expect(lab.composer).to_be_visible()
    shown = lab.evaluate("soaking.held()['comms']")
    assert shown - empty == 2  # The chat and its layout.
    lab.run(2)
    lab.expect_reply("weighs 3039 grams")
    assert lab.evaluate("soaking.held()['comms']") - shown == 40 * 3  # A button, its layout and its style.
    assert 0 < lab.call("weigh").count() < 20
    lab.run_python("chat.clear()")
    expect(lab.call("weigh")).to_have_count(0)
    assert lab.evaluate("soaking.held()['comms']") == shown
