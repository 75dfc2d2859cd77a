"""The chat that every host is given. It runs in the kernel, and leaves files for a test to check."""

from datetime import date
from pathlib import Path

import ipywidgets as w
from IPython.display import HTML

from cellside import Chat, human_tool, tool
from tests.support.puppet import puppet


def squares():
    """A slider whose square Python works out."""
    return w.interactive(lambda side=3: print(f"Area: {side * side}"), side=(1, 12))


@tool(needs_approval=True)
def save(path: str) -> str:
    """Write a file."""
    Path(path).write_text("saved", encoding="utf-8")
    return f"Wrote {path}"


@human_tool
def pick_date(prompt: str) -> date:
    """Ask for a date."""


def sampler():
    """Widgets that take their colours from different theme variables."""
    output = w.Output()
    output.append_stdout("Printed\n")
    output.append_stderr("Warned\n")
    output.append_display_data(HTML("<table><tr><td>Odd row</td></tr><tr><td>Even row</td></tr></table>"))
    output.append_display_data(HTML('<a href="https://example.com">A link</a>'))
    fields = [
        w.Text("Typed", description="Text"),
        w.Dropdown(options=["Chosen", "Other"], description="Dropdown"),
        w.IntSlider(42, description="Slider"),
        w.Checkbox(True, description="Checkbox"),
        w.ToggleButtons(options=["Pressed", "Raised"]),
        w.HBox([w.Button(description="Plain"), w.Button(description="Primary", button_style="primary")]),
    ]
    return w.VBox(
        [
            w.Tab([w.VBox(fields), w.Label("Hidden")], titles=["Front", "Back"]),
            w.Accordion([output, w.Label("Hidden")], titles=["Open", "Shut"], selected_index=0),
        ]
    )


def make_chat(**options):
    return Chat(puppet, tools=[squares, save, pick_date, sampler], **options)
