"""Servers that fail, and the life of their processes."""

import asyncio
import gc
import http.server
import json
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from cellside import Chat, mcp_server
from tests.mcp.launch import UNRULY, free_port, running, started
from tests.support.chats import offered, results_sent, scripted, until, use


def local() -> str:
    return "Fine"


async def notice(server):
    """What the chat says of a server that fails, once the rest has been seen to work."""
    chat = scripted(use("local"), "Done", tools=[server, local])
    assert (await chat.ask("Go")).text == "Done"
    assert (offered(chat), results_sent(chat)) == (["local"], ["Fine"])
    [source] = chat.widget.describe()["view"]["sources"]
    assert source["state"] == "failed"
    return source["detail"]


async def test_a_missing_command():
    assert await notice(mcp_server("no-such-program --flag")) == (
        "The MCP server 'no-such-program' could not start: there is no command 'no-such-program'. "
        "Install it, or give its full path."
    )


async def test_a_missing_folder_or_interpreter(unruly, tmp_path):
    assert "working folder" in await notice(unruly(cwd=tmp_path / "gone"))
    assert "[sys.executable, " in await notice(mcp_server(UNRULY[1]))


async def test_a_command_line_keeps_quoted_spaces_and_this_systems_paths(tmp_path):
    folder = Path("my data", "it's here")
    text = await notice(mcp_server(f'"{UNRULY[0]}" "{UNRULY[1]}" crash --in="{folder}"', cwd=tmp_path))
    assert text.endswith(f" or --in={folder}")


async def test_a_relative_command_is_found_in_the_servers_folder(tmp_path):
    name, line = ("start.cmd", '@"{}" "{}"') if os.name == "nt" else ("start", '#!/bin/sh\nexec "{}" "{}"')
    (tmp_path / name).write_text(line.format(*UNRULY))
    (tmp_path / name).chmod(0o700)
    chat = scripted(tools=[mcp_server([f"./{name}"], cwd=tmp_path, needs_approval=False)])
    assert [int((await chat.call("pid")).result)] == started(tmp_path)


async def test_a_crash_at_the_start_shows_the_servers_words_without_secrets(unruly):
    arguments = ["--api-key", "first-one", "--token=second-one", "postgres://me:third-one@db/shop", "plain"]
    text = await notice(unruly("crash", *arguments, env={"SERVICE_LOGIN": "fourth"}))
    assert text == (
        "The MCP server 'unruly' could not start: its process ended. It last wrote:\nCannot log in with "
        "[hidden] or --api-key [hidden] --token=[hidden] postgres://me:[hidden]@db/shop plain"
    )


async def test_a_failed_listing_names_that_phase(unruly):
    assert await notice(unruly("unlisted")) == "The MCP server 'unruly' could not list its tools: Not today."


async def test_a_server_that_hangs_at_the_start_is_ended(unruly, tmp_path):
    chat = scripted("Done", tools=[server := unruly("hang", start_timeout=1)])
    await chat.ask("Go")
    assert "'unruly' could not start: it gave no answer in 1 s" in server.status().detail
    await until(lambda: started(tmp_path) and not running(tmp_path))


async def test_a_server_that_hung_holds_up_no_further_step(unruly):
    hasty, patient = unruly("hang", start_timeout=0.1), unruly("hang", start_timeout=500)
    await scripted("Done", tools=[hasty]).ask("Go")
    assert "gave no answer" in await notice(patient)


async def test_stop_works_while_a_server_starts(unruly, tmp_path):
    chat = scripted("Done", tools=[server := unruly("hang")])
    chat.send("Go")
    await until(lambda: started(tmp_path))
    assert server.status().state == "connecting"
    chat.stop()
    assert chat.messages[-1].reason == "cancelled"
    chat.close()
    await until(lambda: not running(tmp_path))


async def test_a_death_in_a_call_is_reported_and_the_call_is_not_repeated(unruly, tmp_path):
    chat = scripted(use("die"), use("pid"), "Done", tools=[server := unruly()])
    died, after = (await chat.ask("Go")).tool_calls
    assert died.is_error
    assert died.result == (
        "The MCP server 'unruly' stopped: its process ended. It last wrote:\nOut of memory\n"
        "The call may have run, so it was not repeated."
    )
    assert (tmp_path / "deaths").read_text() == "died\n"
    assert int(after.result) == started(tmp_path)[1]
    assert "started again, after it stopped" in server.status().detail


async def test_a_death_between_calls_is_noticed_and_mended(unruly):
    chat = scripted(use("pid"), "Done", tools=[server := unruly(needs_approval=True)])
    chat.send("Go")
    await chat.wait()
    other = scripted(tools=[unruly()])
    os.kill(first := int((await other.call("pid")).result), signal.SIGTERM)
    await until(lambda: server.status().state == "failed")
    chat.pending[0].respond_to_approval(True)
    await chat.wait()
    assert int(results_sent(chat)[0]) != first


async def test_noise_is_skipped_and_named_and_nothing_is_printed(unruly, capfd):
    assert (await scripted(tools=[server := unruly("noise")]).call("pid")).done
    assert server.status().state == "ready"
    assert "text that is not MCP" in server.status().detail
    assert capfd.readouterr() == ("", "")


async def test_a_protocol_error_is_an_error_result_and_the_server_stays(unruly, tmp_path):
    chat = scripted(tools=[unruly(env={"SERVICE_LOGIN": "me:1234"})])
    assert (await chat.call("fail")).result == "The MCP server 'unruly' failed: Bad login [hidden]"
    assert [int((await chat.call("pid")).result)] == started(tmp_path)


async def test_a_password_that_is_a_word_renames_no_tool_or_parameter(unruly):
    chat = scripted(tools=[unruly("--repository=owner/project", env={"PASSWORD": "echo"})])
    assert (
        await chat.call("echo", {"text": "owner/project"})
    ).result == '["[hidden]", {"text": "owner/project"}]'


async def test_names_that_providers_refuse_are_changed_and_every_page_is_listed(unruly):
    server = await unruly("names", "schema").connect()
    chat = scripted(tools=[server])
    names = {tool.mcp["tool"]: name for name, tool in chat.tools.items()}
    assert (len(names), names["files_read"], names["3d view"]) == (8, "files_read", "_3d_view")
    for original in ["files.read", "x" * 80]:
        # The server's default of null, which its own schema refuses, is not sent.
        assert json.loads((await chat.call(names[original])).result) == [original, {}]
    assert "'3d view' is named '_3d_view'" in server.status().detail
    assert "'odd' is left out" in server.status().detail


async def test_a_refused_login_and_a_closed_port_give_away_no_secret():
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(401, self.path + self.headers["X-Login"])

        do_GET = do_POST

        def log_message(self, *args):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        cases = [(web.server_port, "mcp", "HTTP 401"), (web.server_port, "sse", "HTTP 401")]
        for port, path, cause in [*cases, (free_port(), "mcp", "can't be reached")]:
            server = mcp_server(
                f"http://me:hush1@127.0.0.1:{port}/{path}?k=hush2", headers={"X-Login": "hush3"}
            )
            text = await notice(server)
            assert f"'127.0.0.1:{port}' could not connect" in text and cause in text
            assert "hush" not in text + repr(server)
        web.shutdown()


async def test_one_process_starts_at_first_use_and_ends_with_the_last_chat(unruly, tmp_path):
    *others, last = [scripted(tools=[unruly("stubborn", prefix=f"p{n}_")]) for n in range(10)]
    assert last.tools.sources()[0].status().state == "idle"
    await last.tools.sources()[0].connect()
    await asyncio.gather(*(chat.call(f"p{n}_pid") for n, chat in enumerate(others)))
    for chat in others:
        chat.close()
    assert [int((await last.call("p9_pid")).result)] == started(tmp_path)
    last.close()
    await until(lambda: not running(tmp_path))


async def test_a_forgotten_chat_or_server_lets_its_process_go(unruly, tmp_path):
    await Chat(tools=[unruly()]).call("pid")
    await unruly("other").connect()
    assert len(started(tmp_path)) == 2
    await until(lambda: gc.collect() >= 0 and not running(tmp_path))


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_a_script_that_just_ends_leaves_no_process_and_prints_nothing(tmp_path):
    server = f"cellside.mcp_server({[*UNRULY, 'stubborn', 'noise']}, needs_approval=False)"
    done = python(
        f"import asyncio, cellside\nc = cellside.Chat(tools=[{server}])\nasyncio.run(c.call('pid'))", tmp_path
    )
    assert (done.returncode, done.stderr, len(started(tmp_path)), running(tmp_path)) == (0, "", 1, [])


def test_without_the_sdk_only_using_it_fails(tmp_path):
    code = "import sys\nsys.modules['mcp'] = None\nfrom cellside import *\nprint('imported')\nmcp_server('a')"
    done = python(code, tmp_path)
    assert done.stdout == "imported\n"
    assert done.stderr.strip().endswith('need the MCP SDK. In a clone of cellside, run: pip install ".[mcp]"')


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("", {}, "command is empty"),
        (["npx", 3], {}, "list of strings"),
        ("KEY=hush npx a", {}, "Put variables in env"),
        (["npx --key hush"], {}, "its own string"),
        ("ws://host/hush", {}, "URL is malformed"),
        ("http://host:hush/", {}, "URL is malformed"),
        ("http://host", {"env": {"A": "hush"}}, "takes headers"),
        ("host:8000/mcp", {"headers": {"A": "hush"}}, "starts with http://"),
        ("http://host", {"headers": {"A": "hush\nmore"}}, "line break"),
        ("http://host", {"headers": {"Authorization: hush": ""}}, "malformed name"),
        ("a", {"env": {"KEY": None}}, r"env\['KEY'\] is None"),
        ("a", {"needs_approval": None}, "needs_approval takes"),
        ("a", {"needs_approval": {"b": "no"}}, "needs_approval takes"),
        ("a", {"need_approval": False}, "Did you mean 'needs_approval'"),
        ("a", {"prefix": "my."}, "Providers would refuse"),
        ("a", {"start_timeout": 0}, "above zero"),
    ],
)
def test_a_bad_declaration_says_what_to_change(target, options, message):
    with pytest.raises((TypeError, ValueError), match=message) as raised:
        mcp_server(target, **options)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("target", "name"),
    [
        ("npx -y @scope/server-files@1.2 /data", "server-files"),
        ("uvx mcp-server-git", "mcp-server-git"),
        ("python -m weather", "weather"),
        ("node /opt/maps/dist/index.js", "maps"),
        ("python server.py", "server"),
        ("npx --token hush a-server", "npx"),
        ("./tool hush", "tool"),
        ("npx.cmd -y a-server", "a-server"),
        ("Python.EXE /server.py", "server"),
        ("https://me:hush@host.example/hush", "host.example"),
    ],
)
def test_a_servers_default_name(target, name):
    assert repr(mcp_server(target)) == f"<MCP server {name!r}, idle>"


SHOP = """
import os
from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")

@server.tool()
def stock(item: str) -> int:
    return {"tea": %s}[item + os.environ["SHOP_KEY"] * (item != "tea")]

server.run()
"""


async def test_writing_a_server_by_editing_it_and_running_the_cell_again(tmp_path):
    def declare():
        options = {"cwd": tmp_path, "env": {"SHOP_KEY": "hunter2"}, "needs_approval": False}
        return mcp_server([sys.executable, "shop.py"], **options)

    (tmp_path / "shop.py").write_text(SHOP % 1)
    assert (await scripted(tools=[declare()]).call("stock", {"item": "tea"})).result == 1
    (tmp_path / "shop.py").write_text(SHOP % 99)
    chat = scripted(tools=[declare()])
    assert (await chat.call("stock", {"item": "tea"})).result == 99

    failed = await chat.call("stock", {"item": "coffee"})
    assert "KeyError: 'coffee[hidden]'" in failed.traceback
    assert "KeyError" not in failed.model_content
    # The server's log wraps long lines, and must not part a secret from its hiding.
    for length in range(425, 460, 5):
        assert not re.search("hunt|ter2", (await chat.call("stock", {"item": "x" * length})).traceback)

    (tmp_path / "shop.py").write_text(SHOP % "1 2")
    assert 'shop.py", line 9' in await notice(declare())


HOLD = """
import pathlib, anyio

@server.tool()
async def hold() -> str:
    pathlib.Path("held").touch()
    while not pathlib.Path("released").exists():
        await anyio.sleep(0.01)
    return "Done"

server.run()"""


async def test_an_open_call_holds_off_a_restart_and_keeps_the_log_from_other_calls(tmp_path):
    def chat_with(stock):
        (tmp_path / "shop.py").write_text((SHOP % stock).replace("server.run()", HOLD))
        options = {"cwd": tmp_path, "env": {"SHOP_KEY": "hunter2"}, "needs_approval": False}
        return scripted(tools=[mcp_server([sys.executable, "shop.py"], **options)])

    holding = asyncio.create_task(chat_with(1).call("hold"))
    await until((tmp_path / "held").exists)
    chat = chat_with(99)
    assert (await chat.call("stock", {"item": "tea"})).result == 1
    failed = await chat.call("stock", {"item": "coffee"})
    assert failed.is_error and "KeyError" not in str(failed.traceback)

    (tmp_path / "released").touch()
    assert (await holding).result == "Done"
    assert (await chat.call("stock", {"item": "tea"})).result == 99


def test_a_url_without_a_scheme_is_not_taken_for_a_command():
    with pytest.raises(ValueError, match="Start it with http://"):
        mcp_server("127.0.0.1:8000/mcp")
