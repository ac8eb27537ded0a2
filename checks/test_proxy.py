"""The providers' official Python packages, streaming through the proxy."""

import base64
import unittest

import anthropic
import openai
from harness import SAMPLES, Harness

PHOTO = base64.b64encode((SAMPLES / "photo.jpg").read_bytes()).decode()
URL = f"data:image/png;base64,{PHOTO}"


class Proxy(unittest.TestCase):
    def setUp(self):
        harness = self.harness = self.enterContext(Harness())
        self.url = harness.proxy()
        harness.script({"text": "A lighthouse."})

    def client(self, package, constructor, base_url):
        http = package.DefaultHttpxClient(trust_env=False)
        return self.enterContext(
            constructor(base_url=base_url, api_key="the-key", http_client=http)
        )

    def check(self, answer):
        [request] = self.harness.take()
        self.assertEqual(answer, "A lighthouse.")
        self.assertIn("the-key", str(request["headers"]))
        self.assertIn(b"Sample Camera", base64.b64decode(PHOTO))
        self.assertEqual([b"Sample Camera" in image for image in request["images"]], [False])

    def test_anthropic(self):
        source = {"type": "base64", "media_type": "image/png", "data": PHOTO}
        messages = [{"role": "user", "content": [{"type": "image", "source": source}]}]
        client = self.client(anthropic, anthropic.Anthropic, self.url)
        with client.messages.stream(model="vision", max_tokens=99, messages=messages) as stream:
            self.check("".join(stream.text_stream))

    def test_openai_chat(self):
        messages = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": URL}}]}]
        client = self.client(openai, openai.OpenAI, f"{self.url}/v1")
        stream = client.chat.completions.create(model="vision", messages=messages, stream=True)
        answer = "".join(choice.delta.content or "" for chunk in stream for choice in chunk.choices)
        self.check(answer)

    def test_openai_responses(self):
        items = [{"role": "user", "content": [{"type": "input_image", "image_url": URL}]}]
        client = self.client(openai, openai.OpenAI, f"{self.url}/v1")
        stream = client.responses.create(model="vision", input=items, stream=True)
        deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
        self.check("".join(deltas))
