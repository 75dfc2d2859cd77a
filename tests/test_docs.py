"""Every snippet and notebook runs, in a real kernel and with no key."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import cellside
from tests.support.jupyter import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def snippets(page):
    return re.findall(
        r"^```(?:py|python|jsonc)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def execute(notebook, folder):
    shutil.copytree(ROOT / "notebooks", folder, dirs_exist_ok=True)
    NotebookClient(
        notebook, timeout=100, kernel_name="python3", resources={"metadata": {"path": folder}}
    ).execute()


@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page)], ids=lambda page: page.name)
def test_snippets_run(page, tmp_path):
    """As cells, but for one that starts by naming a file. That is written first, and script.py is run."""
    cells = []
    for snippet in snippets(page):
        if not (named := re.match(r"(?:#|//) (\w+\.(?:py|json))\n", snippet)):
            cells.append(nbformat.v4.new_code_cell(snippet))
            continue
        (tmp_path / named[1]).write_text(snippet, encoding="utf-8")
        if named[1] == "script.py":
            subprocess.run([sys.executable, named[1]], cwd=tmp_path, check=True, timeout=100)
    execute(nbformat.v4.new_notebook(cells=cells), tmp_path)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_notebooks_run_and_are_stored_without_outputs(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert not [cell for cell in notebook.cells if cell.get("outputs")]
    execute(notebook, tmp_path)


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_readme_lists_every_page_and_the_reference_every_name():
    readme, reference = (path.read_text(encoding="utf-8") for path in (PAGES[0], ROOT / "docs/api.md"))
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    members = [name for name in vars(cellside.Chat) if not name.startswith("_")]
    assert [
        name for name in [*cellside.__all__, *members] if not re.search(rf"`(await )?@?{name}\b", reference)
    ] == []
    assert len(cellside.__all__) < 30
