"""Config files, as people save them."""

import codecs
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cellside import mcp_servers
from tests.mcp.launch import UNRULY, started
from tests.support.chats import offered, scripted

GOOD = {"command": UNRULY[0], "args": UNRULY[1:]}
TEXT = json.dumps({"mcpServers": {"good": GOOD}}, indent=2)


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        content = json.dumps({"mcpServers": content}) if isinstance(content, dict) else content
        (path := tmp_path / "mcp.json").write_bytes(content.encode() if isinstance(content, str) else content)
        return mcp_servers(path, **options)

    return load


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home folder, with the kernel in its folder "kernel"."""
    (tmp_path / "home/kernel").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "home/kernel")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


def reporting(*args, **settings):
    """An entry whose program only writes down its folder and arguments. The launch then fails."""
    program = "import json, os, sys\njson.dump([os.getcwd(), *sys.argv[1:]], open(os.environ['OUT'], 'w'))"
    env = {"OUT": "${userHome}/launch", **settings.pop("env", {})}
    return {"command": sys.executable, "args": ["-c", program, *args], "env": env, **settings}


def write(path, entry):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"mcpServers": {"a": entry}}))
    return path


async def launch(servers, home):
    """The folder and the arguments that a `reporting` entry was started with."""
    with pytest.raises(ConnectionError):
        await servers[0].connect()
    return json.loads((home / "launch").read_text())


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        TEXT.replace("mcpServers", "servers"),
        json.dumps({"mcpServers": {}, "servers": {"good": GOOD}}),
        json.dumps({"editor.fontSize": 12, "mcp": {"servers": {"good": GOOD}}}),
        '// "Mine"\n' + TEXT.replace("]", '], /* a, } */ "note": "http://a, ]", "autoApprove": ["pid"],'),
    ],
    ids=[
        "mark and CRLF",
        "UTF-16",
        "servers",
        "beside an empty section",
        "settings.json",
        "comments, a last comma and another client's keys",
    ],
)
async def test_a_saved_file_loads_and_its_server_runs_beside_it(load, tmp_path, content):
    [server] = load(content)
    await server.connect()
    assert {tool.name: tool.needs_approval for tool in server.tools()}["pid"] is True
    assert (server.name, len(started(tmp_path))) == ("good", 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"mcpServers": {\n "a": {"env": {"K": "hush"}\n "command": "b"}}}', "line 3, column 2"),
        ('{"mcpServers": {"a": {"command": "C:\\Users\\hush"}}}', "each backslash"),
        ("{“mcpServers”: {}}", "straight double quotes"),
        ('{"mcpServers": {"é": {}}}'.encode("latin-1"), "not in UTF-8"),
        ('{"mcpservers": {}}', "has the key 'mcpservers'"),
        ("[]", "lists no servers"),
        ('{"mcpServers": {}, "projects": {"/else": {"mcpServers": {"a": {}}}}}', "other projects: /else"),
        ("", "line 1"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(load, content, message):
    with pytest.raises(ValueError, match=f"mcp.json .*{message}") as raised:
        load(content)
    assert "hush" not in str(raised.value) and raised.value.__context__ is None


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="no MCP config file at"):
        mcp_servers(tmp_path / "none.json")


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"comand": "a"}, "Did you mean 'command'?"),
        ({"command": "a", "arg": []}, "Did you mean 'args'?"),
        ({"command": "a", "disable": True}, "Did you mean 'disabled'?"),
        ({"URL": "http://host"}, "Did you mean 'url'?"),
        ({"command": "a", "args": "--key hush"}, '"args" is a list'),
        ({"command": "a", "env": ["K=hush"]}, "env maps names"),
        ({"command": "a", "env": {"K": "${NO_SUCH_VARIABLE}"}}, "NO_SUCH_VARIABLE, which is not set"),
        ({"command": "a", "env": {"K": "${input:key}"}}, "asks an editor"),
        ({"command": "a", "env": {"K": "${input:github.token}"}}, "${input:github.token} asks an editor"),
        ({"command": "${config:python.path}"}, "${config:python.path} asks an editor"),
        ({"command": "a", "args": ["${workspaceFolder:api}"]}, "${workspaceFolder:api} asks an editor"),
        ({"command": "a", "args": ["${fileDirname}"]}, "${fileDirname} asks an editor"),
        ({"command": "C:\tools\bin\node.exe"}, '"command" holds a control character. Write each backslash'),
        ({"command": "a", "args": ["--root=C:\\hush\temp"]}, '"args" holds a control character'),
        ({"command": "a", "env": {"K": ".\bin"}}, '"env" holds a control character'),
        ({"command": "a", "disabledTools": ["delete_*"]}, "the pattern 'delete_*'"),
        ({"command": "a", "allowedTools": "pid"}, "allowedTools is a list"),
        ({"command": "a", "envFile": ".env"}, "envFile is not read"),
        ({"url": "host/hush"}, "should start with http"),
        ({"url": "http://host", "type": "htp"}, "Did you mean 'http'?"),
        ({}, 'one of "command" and "url"'),
        ("npx hush", "should be an object"),
    ],
)
def test_a_faulty_entry_names_its_server_and_the_cause(load, entry, message):
    [server] = load({"typo": entry})
    status = server.status()
    assert status.state == "failed" and "'typo' in mcp.json" in status.detail and message in status.detail
    assert "hush" not in repr(server)


async def test_the_other_entries_work_with_their_own_prefixes_and_filters(load):
    entries = {
        "my files": {**GOOD, "disabledTools": ["die", "fail"]},
        "typo": {"comand": "a"},
        "b": {**GOOD, "type": "stdio", "includeTools": ["pid", "echo"]},
        "off": {**GOOD, "disabled": True},
    }
    chat = scripted("Done", tools=load(entries, prefix="{name}_", exclude=["echo"]))
    await chat.ask("Go")
    assert offered(chat) == ["b_pid", "my_files_pid"]
    assert [server.status().state for server in chat.tools.sources()] == ["ready", "failed", "ready"]


async def test_variables_are_expanded_and_stay_secret(load, monkeypatch):
    monkeypatch.setenv("MY_LOGIN", "hush")
    [server] = load({"a": {**GOOD, "args": [UNRULY[1], "crash", "${env:MY_LOGIN}", "${UNSET:-usual}"]}})
    with pytest.raises(ConnectionError, match=r"or \[hidden\] usual$"):
        await server.connect()


@pytest.mark.parametrize(
    ("file", "project"),
    [
        (".cursor/mcp.json", "kernel"),
        (".claude.json", "kernel"),
        (".config/Code/User/mcp.json", "kernel"),
        ("Library/Application Support/Code/User/mcp.json", "kernel"),
        ("shop/.cursor/mcp.json", "shop"),
        (".dotfiles/.vscode/mcp.json", ".dotfiles"),
        ("shop/.mcp.json", "shop"),
    ],
)
async def test_a_projects_file_is_for_that_project_and_a_users_for_the_kernels(home, file, project):
    servers = mcp_servers(write(home / file, reporting("${workspaceFolder}")))
    assert await launch(servers, home) == [str(home / project)] * 2


@pytest.mark.parametrize("linked", [".vscode", ".vscode/mcp.json"])
async def test_a_linked_file_is_for_the_project_that_links_to_it(home, linked):
    write(home / "shared/.vscode/mcp.json", reporting("${workspaceFolder}"))
    (link := home / "shop" / linked).parent.mkdir(parents=True)
    link.symlink_to(home / "shared" / linked)
    assert await launch(mcp_servers("../shop/.vscode/mcp.json"), home) == [str(home / "shop")] * 2


@pytest.mark.parametrize("project", ["kernel", "."], ids=["the kernel's folder", "its repository"])
async def test_claude_codes_file_gives_the_users_servers_and_this_projects(home, load, project):
    (home / ".git").mkdir()
    projects = {
        str(home / project): {"mcpServers": {"a": reporting("mine")}, "disabledMcpServers": ["off"]},
        str(home / "other"): {"mcpServers": {"other": GOOD}},
    }
    servers = load(json.dumps({"mcpServers": {"a": GOOD, "b": GOOD, "off": GOOD}, "projects": projects}))
    assert [server.name for server in servers] == ["a", "b"]
    assert await launch(servers, home) == [str(home / project), "mine"]


@pytest.mark.parametrize("file", [".cursor/mcp.json", "mcp.json"])
def test_the_home_folder_is_no_workspace(home, monkeypatch, file):
    monkeypatch.chdir(home)
    [server] = mcp_servers(write(home / file, reporting("${workspaceFolder}")))
    assert "your whole home folder" in server.status().detail


async def test_paths_in_arguments_are_filled_in(home):
    args = ["${workspaceFolderBasename}${/}a${pathSeparator}b", "~/a", "~", "~1.2", "a~/b", "${A%.*}${a:=b}"]
    _, *given = await launch(mcp_servers(write(home / "shop/mcp.json", reporting(*args))), home)
    assert given == [os.path.join("shop", "a", "b"), f"{home}/a", str(home), *args[3:]]


async def test_a_variable_that_the_entry_sets_is_left_for_its_program(home, load, monkeypatch):
    for name in ("BOTH", "PASSED"):
        monkeypatch.setenv(name, "kernel's")
    env = {"AUTH_HEADER": "Bearer hush", "BOTH": "own", "PASSED": "${PASSED}"}
    args = ["Authorization:${AUTH_HEADER}", "${BOTH}", "${env:BOTH}", "${PASSED}"]
    _, *given = await launch(load({"a": reporting(*args, env=env)}), home)
    assert given == [*args[:2], "kernel's", "kernel's"]


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"enabledTools": ["pid"]}, ["pid"]),
        ({"allowedTools": ["pid", "die"], "includeTools": ["pid", "echo"]}, ["pid"]),
        ({"type": "local", "tools": ["pid"]}, ["pid"]),
        ({"enabledTools": []}, []),
        ({"enabledTools": ["*"], "disabledTools": ["die", "fail"]}, ["echo", "pid"]),
        ({"tags": [], "tools": [{"name": "pid"}], "allowedTools": None}, ["die", "echo", "fail", "pid"]),
    ],
)
async def test_each_clients_list_of_tools_is_followed(load, settings, names):
    [server] = load({"a": {**GOOD, **settings}})
    await server.connect()
    assert sorted(tool.name for tool in server.tools()) == names
    assert all(tool.needs_approval is True for tool in server.tools())


@pytest.mark.parametrize("key", ["type", "transport", "transportType"])
async def test_each_clients_name_for_the_transport_is_followed(load, key):
    methods = []

    class Refusing(BaseHTTPRequestHandler):
        def log_request(self, *_):
            methods.append(self.command)

    with HTTPServer(("127.0.0.1", 0), Refusing) as host:
        threading.Thread(target=host.serve_forever, args=[0.01]).start()
        try:
            [server] = load({"a": {"url": f"http://127.0.0.1:{host.server_port}/events", key: "sse"}})
            with pytest.raises(ConnectionError):
                await server.connect()
        finally:
            host.shutdown()
    assert methods[0] == "GET"  # Streamable HTTP starts with a POST.
