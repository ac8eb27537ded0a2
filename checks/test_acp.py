"""The real binary, driven by the Agent Client Protocol's official Python client."""

import asyncio
import base64
import sys
import unittest
from pathlib import Path

import acp
from acp import schema
from harness import ROOT, SAMPLES, Harness

PHOTO = base64.b64encode((SAMPLES / "photo.jpg").read_bytes()).decode()


class Editor:
    def __init__(self):
        self.updates, self.asked, self.choice = [], [], "allow_once"

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, options, session_id, tool_call, **_):
        self.asked.append(tool_call.title)
        [option] = [option for option in options if option.kind == self.choice]
        outcome = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    def of_kind(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    def said(self):
        return "".join(update.content.text for update in self.of_kind("agent_message_chunk"))


def image_block(data, mime_type, **more):
    return schema.ImageContentBlock(type="image", data=data, mime_type=mime_type, **more)


def embedded(resource):
    return schema.EmbeddedResourceContentBlock(type="resource", resource=resource)


def link(name, uri, **more):
    return schema.ResourceContentBlock(type="resource_link", name=name, uri=uri, **more)


async def eventually(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


class Acp(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        self.harness, self.editor = self.enterContext(Harness()), Editor()
        self.harness.configure(command={"review": {"template": "Review $1"}})
        self.cwd = str(self.harness.project)
        spawn = acp.spawn_agent_process(
            self.editor,
            *(self.harness.binary, "acp"),
            env=self.harness.env,
            cwd=self.harness.home,
            transport_kwargs={"limit": 1 << 26},
        )
        self.agent, self.process = await self.enterAsyncContext(spawn)
        capabilities = (await self.agent.initialize(protocol_version=1)).agent_capabilities
        self.assertTrue(capabilities.load_session and capabilities.prompt_capabilities.image)

    async def open(self, *servers):
        self.session = (await self.agent.new_session(cwd=self.cwd, mcp_servers=servers)).session_id

    async def prompt(self, *blocks):
        blocks = [
            schema.TextContentBlock(type="text", text=block) if isinstance(block, str) else block
            for block in blocks
        ]
        return (await self.agent.prompt(session_id=self.session, prompt=blocks)).stop_reason

    def mcp_server(self):
        self.pid_file = self.harness.home / "server.pid"
        return schema.McpServerStdio(
            name="browser",
            command=sys.executable,
            args=[str(ROOT / "checks/mcp_server.py")],
            env=[schema.EnvVariable(name="PID_FILE", value=str(self.pid_file))],
        )

    async def test_every_kind_of_block_reaches_the_model(self):
        await self.open()
        source = self.harness.project / "a.txt"
        source.write_text("one\ntwo\nthree\n")
        self.harness.script({"text": "Seen them.", "reasoned": True})
        stop = await self.prompt(
            "/review this",
            image_block(PHOTO, "IMAGE/JPG", uri="file:///t/my%20photo.jpg"),
            embedded(schema.TextResourceContents(uri=f"file://{self.cwd}/b/c.rs", text="unsaved")),
            embedded(schema.BlobResourceContents(uri="file:///t/blob.jpg", blob=PHOTO)),
            link("a.txt", f"{source.as_uri()}#L2:2"),
            link("page", f"{self.harness.provider}/x", title="A\u202e title"),
        )
        await eventually(lambda: self.editor.said() == "Seen them.")
        self.assertEqual((stop, len(self.editor.of_kind("agent_thought_chunk"))), ("end_turn", 1))
        [request] = self.harness.take()
        self.assertEqual([b"Sample Camera" in image for image in request["images"]], [False] * 2)
        expected = [
            "Review this",
            "#1: my photo.jpg",
            "b/c.rs -----\nunsaved",
            "\ntwo\n-",
            "A title",
        ]
        for text in expected:
            self.assertIn(text, request["text"])
        [commands] = self.editor.of_kind("available_commands_update")
        self.assertEqual([command.name for command in commands.available_commands], ["review"])

    async def test_a_refusal_is_typed_and_the_session_goes_on(self):
        await self.open()
        secret = embedded(schema.TextResourceContents(uri="file:///p/.env", text="KEY=1"))
        cases = {"media_type_mismatch": image_block(PHOTO, "image/png"), "denied_file": secret}
        for code, block in cases.items():
            with self.assertRaises(acp.RequestError) as refusal:
                await self.prompt("Refused", block)
            self.assertEqual(refusal.exception.data["code"], code)
        await self.agent.set_config_option(
            session_id=self.session, config_id="model", value="gemini/vision"
        )
        self.assertEqual(await self.prompt("Hello"), "end_turn")
        [request] = self.harness.take()
        self.assertEqual((request["text"], "models/vision" in request["path"]), ("Hello\n", True))

    async def test_cancel_keeps_the_partial_answer(self):
        await self.open()
        self.harness.script({"text": "Part", "held": True})
        turn = asyncio.create_task(self.prompt("First"))
        await eventually(self.editor.said)
        await self.agent.cancel(session_id=self.session)
        self.assertEqual((await turn, await self.prompt("Next")), ("cancelled", "end_turn"))
        self.assertEqual(self.harness.take()[-1]["text"], "First\nPart\nNext\n")

    async def test_a_session_from_the_terminal_loads_with_its_images(self):
        self.harness.attache("run", "What is this?", "--file", str(SAMPLES / "photo.jpg"))
        [listed] = (await self.agent.list_sessions(cwd=self.cwd)).sessions
        self.session = listed.session_id
        await self.agent.load_session(cwd=self.cwd, session_id=self.session, mcp_servers=[])
        await eventually(self.editor.said)
        image, words = [update.content for update in self.editor.of_kind("user_message_chunk")]
        self.assertEqual((image.uri, words.text), ("attachment:///photo.jpg", "What is this?"))
        await self.prompt("Again")
        self.assertEqual(self.harness.take()[-1]["images"], [base64.b64decode(image.data)])

    async def test_an_mcp_tool_returns_an_image_once_it_is_allowed(self):
        missing = schema.McpServerStdio(name="absent", command="/nonexistent", args=[], env=[])
        await self.open(self.mcp_server(), missing)
        call = {"call": "mcp_browser_screenshot", "arguments": {"path": str(SAMPLES / "photo.jpg")}}
        for choice, images in [("reject_once", 0), ("allow_always", 1), ("reject_once", 2)]:
            self.editor.choice = choice
            self.harness.script(call)
            await self.prompt("Capture")
            request = self.harness.take()[-1]
            self.assertEqual((request["status"], len(request["images"])), (200, images))
        self.assertEqual(self.editor.asked, ["mcp_browser_screenshot"] * 2)
        self.assertNotIn(b"Sample Camera", request["images"][0])
        self.assertLess(len(request["text"]), 2000, "no base64 is sent as text")
        self.assertIn("absent did not start", self.editor.said())

        self.harness.script({"call": "mcp_browser_crash", "arguments": {}})
        self.editor.choice = "allow_once"
        self.assertEqual(await self.prompt("Crash"), "end_turn")
        self.assertIn("error[tool_failed]", self.harness.take()[-1]["text"])

    async def test_no_shape_of_mcp_result_carries_a_private_key(self):
        await self.open(self.mcp_server())
        self.editor.choice = "allow_always"
        body = "Ab1" * 20
        key = f"Found:\n-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"
        for shape in ["text", "lines", "error", "protocol error", "structured", "link"]:
            for text, expected in [("Harmless", "Harmless"), (key, "error[denied_file]")]:
                arguments = {"text": text, "shape": shape}
                self.harness.script({"call": "mcp_browser_echo", "arguments": arguments})
                await self.prompt("Echo")
                told = self.harness.take()[-1]["text"].rpartition("Echo\n")[2]
                with self.subTest(shape=shape, expected=expected):
                    self.assertIn(expected, told)
                    self.assertNotIn(body, told)

    async def test_a_hung_server_fails_its_call_and_does_not_outlive_us(self):
        await self.open(self.mcp_server())
        self.harness.script({"call": "mcp_browser_hang", "arguments": {}})
        self.assertEqual(await self.prompt("Hang"), "end_turn")
        self.assertIn("no answer within 60 seconds", self.harness.take()[-1]["text"])
        pid = int(self.pid_file.read_text())
        self.assertTrue(is_running(pid))
        self.process.kill()
        await eventually(lambda: not is_running(pid))
