//! Scripted answers, and how each wire format streams them.

use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::shape::Api;
use super::{Gate, http};

/// What the provider does with one request.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    text: String,
    calls: Vec<(String, Value)>,
    reasons: bool,
    error: Option<(u16, Value)>,
    headers: Vec<(String, String)>,
    gate: Option<Gate>,
    /// What is written in place of the final events.
    ending: Option<String>,
}

impl Answer {
    pub fn text(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::default().and_call(tool, arguments)
    }

    /// A failing status whose body is `{"error": error}`.
    pub fn error(status: u16, error: Value) -> Self {
        Self { error: Some((status, json!({ "error": error }))), ..Self::default() }
    }

    pub fn and_call(mut self, tool: &str, arguments: Value) -> Self {
        self.calls.push((tool.to_owned(), arguments));
        self
    }

    /// Starts with reasoning whose signature is bound to the request.
    pub fn reasoned(self) -> Self {
        Self { reasons: true, ..self }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Streams the text, then waits for the gate before it goes on.
    pub fn held(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// Streams the text, then closes the connection with no final event.
    pub fn cut(self) -> Self {
        self.ending_with("")
    }

    /// Streams the text, then writes `raw` in place of the final events.
    pub fn ending_with(self, raw: &str) -> Self {
        Self { ending: Some(raw.to_owned()), ..self }
    }

    pub(super) fn status(&self) -> u16 {
        self.error.as_ref().map_or(200, |(status, _)| *status)
    }

    pub(super) fn call_count(&self) -> usize {
        self.calls.len()
    }

    pub(super) fn write(
        &self,
        api: Api,
        signature: &str,
        first_call: usize,
        connection: &mut TcpStream,
    ) -> io::Result<()> {
        if let Some((status, body)) = &self.error {
            return http::write_json(connection, *status, &self.headers, body);
        }
        let calls = (first_call..).zip(&self.calls).map(|(number, (name, arguments))| Call {
            id: format!("call_{number}"),
            name,
            arguments,
        });
        let script = Script {
            words: self.text.split_inclusive(' ').collect(),
            calls: calls.collect(),
            signature: self.reasons.then_some(signature),
        };
        let (opening, closing) = match api {
            Api::Chat => script.chat(),
            Api::Responses => script.responses(),
            Api::Anthropic => script.anthropic(),
            Api::Gemini => script.gemini(),
            Api::Ollama => script.ollama(),
        };
        let frame = |event: &Value| match (event.as_str(), event["type"].as_str()) {
            _ if api == Api::Ollama => format!("{event}\n"),
            (Some(raw), _) => format!("data: {raw}\n\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("data: {event}\r\n\r\n"),
        };
        let head = if api == Api::Ollama { http::JSON_LINES } else { http::EVENT_STREAM };
        let opening: String = opening.iter().map(frame).collect();
        connection.write_all(&[head, opening.as_bytes()].concat())?;
        self.gate.iter().for_each(Gate::wait);
        let ending = self.ending.clone().unwrap_or_else(|| closing.iter().map(frame).collect());
        connection.write_all(ending.as_bytes())
    }
}

struct Call<'a> {
    id: String,
    name: &'a str,
    arguments: &'a Value,
}

impl Call<'_> {
    fn fragments(&self) -> [String; 2] {
        let mut start = self.arguments.to_string();
        let end = start.split_off(1);
        [start, end]
    }
}

/// Each method gives the events up to the end of the text, and those after. Every answer counts
/// 100 input tokens, of which 40 are cached where the format can say so, and 7 output tokens.
struct Script<'a> {
    words: Vec<&'a str>,
    calls: Vec<Call<'a>>,
    signature: Option<&'a str>,
}

impl Script<'_> {
    fn chat(&self) -> (Vec<Value>, Vec<Value>) {
        let chunk = |delta: Value, finish: Value| {
            let choice = json!({ "index": 0, "delta": delta, "finish_reason": finish });
            json!({ "id": "c", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice] })
        };
        let delta = |delta: Value| chunk(delta, Value::Null);
        let mut opening = vec![delta(json!({ "role": "assistant", "content": null }))];
        if let Some(signature) = self.signature {
            let detail = |field: &str, value| json!([{ "type": "reasoning.text", "index": 0, field: value }]);
            opening.push(delta(
                json!({ "reasoning": "Hmm.", "reasoning_details": detail("text", "Hmm.") }),
            ));
            opening.push(delta(json!({ "reasoning_details": detail("signature", signature) })));
        }
        opening.extend(self.words.iter().map(|word| delta(json!({ "content": word }))));
        let mut closing = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            let [start, end] = call.fragments();
            closing.push(delta(json!({ "tool_calls": [{ "index": index, "id": call.id, "type": "function", "function": { "name": call.name, "arguments": start } }] })));
            closing.push(delta(
                json!({ "tool_calls": [{ "index": index, "function": { "arguments": end } }] }),
            ));
        }
        closing.push(chunk(
            json!({}),
            json!(if self.calls.is_empty() { "stop" } else { "tool_calls" }),
        ));
        let usage = json!({ "prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": { "cached_tokens": 40 } });
        closing.extend([json!({ "choices": [], "usage": usage }), json!("[DONE]")]);
        (opening, closing)
    }

    fn responses(&self) -> (Vec<Value>, Vec<Value>) {
        let done = |index: usize, item: Value| json!({ "type": "response.output_item.done", "output_index": index, "item": item });
        let mut opening = vec![json!({ "type": "response.created", "response": {} })];
        if let Some(signature) = self.signature {
            opening.push(json!({ "type": "response.reasoning_summary_text.delta", "output_index": 0, "delta": "Hmm." }));
            let summary = json!([{ "type": "summary_text", "text": "Hmm." }]);
            opening.push(done(0, json!({ "type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": signature })));
        }
        opening.extend(self.words.iter().map(|word| json!({ "type": "response.output_text.delta", "output_index": 1, "delta": word })));
        let content = json!([{ "type": "output_text", "text": self.words.concat() }]);
        let mut closing = vec![done(
            1,
            json!({ "type": "message", "role": "assistant", "phase": "final_answer", "content": content }),
        )];
        for (index, call) in (2..).zip(&self.calls) {
            closing.push(done(index, json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments.to_string() })));
        }
        let usage = json!({ "input_tokens": 100, "output_tokens": 7, "total_tokens": 107, "input_tokens_details": { "cached_tokens": 40 } });
        closing.push(
            json!({ "type": "response.completed", "response": { "id": "resp_1", "usage": usage } }),
        );
        (opening, closing)
    }

    fn anthropic(&self) -> (Vec<Value>, Vec<Value>) {
        let start = |index: usize, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
        let delta = |index: usize, delta: Value| json!({ "type": "content_block_delta", "index": index, "delta": delta });
        let stop = |index: usize| json!({ "type": "content_block_stop", "index": index });
        let usage = json!({ "input_tokens": 50, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 40, "output_tokens": 1 });
        let message = json!({ "id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage });
        let mut opening =
            vec![json!({ "type": "message_start", "message": message }), json!({ "type": "ping" })];
        if let Some(signature) = self.signature {
            opening.push(start(0, json!({ "type": "thinking", "thinking": "", "signature": "" })));
            opening.push(delta(0, json!({ "type": "thinking_delta", "thinking": "Hmm." })));
            opening.extend([
                delta(0, json!({ "type": "signature_delta", "signature": signature })),
                stop(0),
            ]);
        }
        let text = usize::from(self.signature.is_some());
        opening.push(start(text, json!({ "type": "text", "text": "" })));
        opening.extend(
            self.words
                .iter()
                .map(|word| delta(text, json!({ "type": "text_delta", "text": word }))),
        );
        let mut closing = vec![stop(text)];
        for (index, call) in (text + 1..).zip(&self.calls) {
            closing.push(start(
                index,
                json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": {} }),
            ));
            closing.extend(call.fragments().map(|piece| {
                delta(index, json!({ "type": "input_json_delta", "partial_json": piece }))
            }));
            closing.push(stop(index));
        }
        let reason = if self.calls.is_empty() { "end_turn" } else { "tool_use" };
        closing.push(json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 7 } }));
        closing.push(json!({ "type": "message_stop" }));
        (opening, closing)
    }

    fn ollama(&self) -> (Vec<Value>, Vec<Value>) {
        let line = |field: &str, value: Value| {
            let mut message = json!({ "role": "assistant", "content": "" });
            message[field] = value;
            json!({ "model": "m", "message": message, "done": false })
        };
        let thinking = self.signature.map(|_| line("thinking", json!("Hmm.")));
        let words = self.words.iter().map(|word| line("content", json!(word)));
        let calls = self.calls.iter().map(|call| {
            let function = json!({ "name": call.name, "arguments": call.arguments });
            line("tool_calls", json!([{ "function": function }]))
        });
        let last = json!({
            "model": "m", "message": { "role": "assistant", "content": "" },
            "done": true, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 7,
        });
        (thinking.into_iter().chain(words).collect(), calls.chain([last]).collect())
    }

    fn gemini(&self) -> (Vec<Value>, Vec<Value>) {
        let event = |parts: Value| json!({ "candidates": [{ "content": { "role": "model", "parts": parts } }] });
        let mut opening: Vec<_> = self
            .signature
            .map(|_| event(json!([{ "text": "Hmm.", "thought": true }])))
            .into_iter()
            .collect();
        opening.extend(self.words.iter().map(|word| event(json!([{ "text": word }]))));
        let mut parts: Vec<_> = self
            .calls
            .iter()
            .map(|call| json!({ "functionCall": { "name": call.name, "args": call.arguments } }))
            .collect();
        if parts.is_empty() {
            parts.push(json!({ "text": "" }));
        }
        if let Some(signature) = self.signature {
            parts[0]["thoughtSignature"] = signature.into();
        }
        let mut last = event(parts.into());
        last["candidates"][0]["finishReason"] = "STOP".into();
        last["usageMetadata"] = json!({ "promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 5, "thoughtsTokenCount": 2 });
        (opening, vec![last])
    }
}
