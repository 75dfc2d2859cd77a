"""Compare embedded models on 30 prompts about the Palmer penguins. The expected answers are model-labelled.

    python scripts/compare_local_models.py [SOURCE ...]

A prompt passes if the model makes the expected call (or rightly none), then answers in words that hold
the expected text, without calling again.
"""

import argparse
import asyncio
import json
import re
import statistics
import time
from dataclasses import dataclass, field

from cellside.models import LocalModel, Request, TextDelta, ToolCallDelta

CANDIDATES = ["HuggingFaceTB/SmolLM2-360M-Instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"]
COLUMNS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
SYSTEM = "You help the user explore a table of Palmer penguins."


def declare(name, description, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


COLUMN = {"enum": COLUMNS, "type": "string"}
TOOLS = [
    declare("average", "Compute the mean of a column.", column=COLUMN),
    declare("histogram", "Plot a histogram of a column.", column=COLUMN),
    declare("pick_species", "Ask the user to pick a species.", question={"type": "string"}),
    declare("save_csv", "Save the table to a CSV file.", path={"type": "string"}),
]
# Words from the template's worked examples, which must not leak into an answer.
LEAKED = re.compile(r"\bbees?\b|chose 7|\b58\b|of the values", re.IGNORECASE)
RESULTS = {
    "average": "4201.75",
    "histogram": "An interactive widget is now shown to the user, with bins = 20.",
    "pick_species": "Gentoo",
    "save_csv": "Wrote {path}",
}


@dataclass
class Case:
    prompt: str
    answer: str
    """A pattern that the final answer must hold."""
    tool: str | None = None
    args: dict = field(default_factory=dict)
    after: str | None = None
    """The prompt of an earlier case, whose exchange comes first in the history."""


def plot(prompt, column, **more):
    return Case(prompt, "histogram|plot|chart|distribution", "histogram", {"column": column}, **more)


def mean(prompt, column, **more):
    return Case(prompt, "4,?20[12]", "average", {"column": column}, **more)


def save(prompt, path, **more):
    return Case(prompt, "saved|wrote|written|exported", "save_csv", {"path": path}, **more)


FIRST = "Plot a histogram of body mass"
CASES = [
    plot(FIRST, "body_mass_g"),
    plot("Plot a histogram of flipper length", "flipper_length_mm"),
    plot("Show me the distribution of bill depth", "bill_depth_mm"),
    plot("histogram of bill_length_mm please", "bill_length_mm"),
    plot("Can you chart how heavy the penguins are?", "body_mass_g"),
    plot("Draw the flipper lengths", "flipper_length_mm"),
    plot("I'd like to see a histogram of the bill lengths.", "bill_length_mm"),
    plot("Visualise body mass", "body_mass_g"),
    mean("What is the average body mass?", "body_mass_g"),
    mean("Compute the mean flipper length", "flipper_length_mm"),
    mean("How deep is a bill, on average?", "bill_depth_mm"),
    mean("mean of bill_length_mm", "bill_length_mm"),
    save("Save the table to penguins.csv", "penguins.csv"),
    save("Export the data as out/birds.csv", "out/birds.csv"),
    save("Write it to a file named backup.csv", "backup.csv"),
    save("Please save a copy in data.csv", "data.csv"),
    Case("Ask me to pick a species", "Gentoo", "pick_species"),
    Case("Let me choose a species", "Gentoo", "pick_species"),
    Case("Ask me which species is my favourite", "Gentoo", "pick_species"),
    Case("Hello!", "hello|hi|help"),
    Case("What is the capital of France?", "Paris"),
    Case("Can penguins fly?", r"\bno\b|not|can't|flightless"),
    Case("What is a histogram?", "distribution|frequenc|bars"),
    Case("Where do penguins live?", "Antarctic|Southern"),
    plot("Now plot flipper length", "flipper_length_mm", after=FIRST),
    plot("And bill depth?", "bill_depth_mm", after=FIRST),
    save("Save the table to penguins.csv", "penguins.csv", after=FIRST),
    mean("What is its average?", "body_mass_g", after=FIRST),
    Case("Ask me to pick a species", "Gentoo", "pick_species", after=FIRST),
    Case("Thanks, that's all", "welcome|glad|help|pleasure|bye", after=FIRST),
]


async def step(model, messages):
    text, calls = "", {}
    async for event in model.stream(Request(list(messages), TOOLS)):
        if isinstance(event, TextDelta):
            text += event.text
        elif isinstance(event, ToolCallDelta):
            calls.setdefault(event.index, {"name": event.name, "arguments": ""})["arguments"] += (
                event.args_text
            )
    return text, list(calls.values())


async def run(model, case, messages):
    """Whether the call was right, whether the whole exchange was, and what the model said."""
    messages.append({"role": "user", "content": case.prompt})
    text, calls = await step(model, messages)
    said = json.dumps(calls) if calls else ""
    if [call["name"] for call in calls] != ([case.tool] if case.tool else []):
        return False, False, said or text
    if calls:
        try:
            args = json.loads(calls[0]["arguments"])
        except ValueError:
            return False, False, said
        if not case.args.items() <= args.items():
            return False, False, said
        call = {"id": f"call_{len(messages)}", "type": "function", "function": calls[0]}
        messages.append({"role": "assistant", "content": text, "tool_calls": [call]})
        messages.append(
            {"role": "tool", "tool_call_id": call["id"], "content": RESULTS[case.tool].format(**args)}
        )
        text, calls = await step(model, messages)
    messages.append({"role": "assistant", "content": text})
    sensible = re.search(case.answer, text, re.IGNORECASE) and not LEAKED.search(text)
    return True, bool(sensible and not calls), text or json.dumps(calls)


async def compare(source, verbose):
    model = LocalModel(source)
    opening = [{"role": "system", "content": SYSTEM}]
    await step(model, [*opening, {"role": "user", "content": "Hi"}])  # Downloads and loads, off the clock.
    histories, right_calls, passes, seconds = {None: opening}, 0, 0, []
    for case in CASES:
        messages, start = list(histories[case.after]), time.perf_counter()
        right_call, passed, said = await run(model, case, messages)
        seconds.append(time.perf_counter() - start)
        histories.setdefault(case.prompt, messages)
        right_calls += right_call
        passes += passed
        if verbose or not passed:
            print(f"  {'pass' if passed else 'FAIL'} {case.prompt!r}: {said[:140]!r}", flush=True)
    print(
        f"{model.name}: right call {right_calls}/{len(CASES)}, right call and answer {passes}/{len(CASES)}, "
        f"median {statistics.median(seconds):.1f} s a prompt"
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sources", nargs="*", default=CANDIDATES)
    parser.add_argument("--verbose", action="store_true", help="print the passes too")
    arguments = parser.parse_args()
    for source in arguments.sources:
        await compare(source, arguments.verbose)


if __name__ == "__main__":
    asyncio.run(main())
