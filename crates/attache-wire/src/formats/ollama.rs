//! Ollama's own chat API.
//!
//! Its imitation of OpenAI's cannot set the context window, which is as small as 4,096 tokens, and
//! drops whatever does not fit without a word.

use attache_model::{Output, OutputKind, Stop, Usage};
use serde_json::Value;

use super::{chat, non_empty};
use crate::field::Field;
use crate::json::{Json, object};
use crate::reply::Draft;
use crate::request::{Block, Image, Message, Request};
use crate::route::Route;
use crate::shape::Shape;
use crate::window::Window;

// Tool calls take their position as their slot, and that is never this large.
const TEXT_SLOT: u64 = u64::MAX;
const THINKING_SLOT: u64 = u64::MAX - 1;

pub(super) const SHAPE: Shape = Shape { bound_reasoning: |_, _| None, ..chat::SHAPE };

pub(super) fn body<'a>(request: &'a Request, route: &'a Route) -> Json<'a> {
    let system =
        non_empty(&request.system).map(|text| object! { "role": "system", "content": text });
    let mut messages: Vec<Json<'a>> = system.into_iter().collect();
    for message in &request.messages {
        let mut user = UserMessages::default();
        match message {
            Message::User(blocks) => blocks.iter().for_each(|block| match block {
                Block::Text(text) => user.text(text),
                Block::Image(image) => user.image(image),
            }),
            Message::Assistant(outputs) => messages.extend(assistant(outputs)),
            // Not every model's template shows the images of a tool message.
            Message::ToolResults(results) => {
                for result in results {
                    messages.push(object! {
                        "role": "tool", "tool_call_id": &result.call_id, "tool_name": &result.name,
                        "content": result.text(),
                    });
                    result.images_heading().iter().for_each(|heading| user.text(heading));
                    result.images().for_each(|image| user.image(image));
                }
            }
        }
        messages.extend(user.into_json());
    }
    let mut body = object! {
        "model": &route.model,
        "stream": true,
        // The first forbids dropping messages before the answer, and the second during it.
        "truncate": false,
        "shift": false,
        "tools": chat::tools(request),
        "messages": messages,
    };
    Window::append_to(&mut body, route);
    body
}

/// Ollama shows a message's images before its text, so each image starts a message. That keeps
/// every image beside its label.
#[derive(Default)]
struct UserMessages<'a>(Vec<(Option<&'a Image>, String)>);

impl<'a> UserMessages<'a> {
    fn image(&mut self, image: &'a Image) {
        self.0.push((Some(image), String::new()));
    }

    fn text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some((_, content)) if content.is_empty() => content.push_str(text),
            Some((_, content)) => content.extend(["\n\n", text]),
            None => self.0.push((None, text.to_owned())),
        }
    }

    fn into_json(self) -> impl Iterator<Item = Json<'a>> {
        self.0.into_iter().map(|(image, content)| {
            let images = Json::non_empty(image.map(Json::Base64));
            object! { "role": "user", "content": content, "images": images }
        })
    }
}

fn assistant(outputs: &[Output]) -> Option<Json<'_>> {
    let text: String = outputs.iter().filter_map(Output::text).collect();
    let calls = Json::non_empty(outputs.iter().filter_map(Output::call).map(|call| {
        let function = object! { "name": &call.name, "arguments": call.argument_object() };
        object! { "id": &call.id, "function": function }
    }));
    let has_calls = !matches!(calls, Json::Absent);
    // A model that thinks between tool calls carries on from its earlier thoughts.
    let thinking = outputs.iter().find_map(|output| match &output.kind {
        OutputKind::Reasoning { text } if has_calls => non_empty(text),
        _ => None,
    });
    (has_calls || !text.is_empty()).then(|| {
        object! { "role": "assistant", "content": text, "thinking": thinking, "tool_calls": calls }
    })
}

pub(super) fn apply_event(event: &Value, draft: &mut Draft) {
    let message = &event["message"];
    if let Some(words) = non_empty(message["thinking"].text()) {
        draft.reasoning(THINKING_SLOT, words);
    }
    if let Some(words) = non_empty(message["content"].text()) {
        draft.text(TEXT_SLOT, words);
    }
    for call in message["tool_calls"].items() {
        let slot = draft.reply.outputs.len() as u64;
        let function = &call["function"];
        // A call without arguments has null for them.
        let arguments = match &function["arguments"] {
            Value::Null => "{}".to_owned(),
            arguments => arguments.to_string(),
        };
        draft.call(slot, call["id"].text(), function["name"].text(), &arguments);
    }
    if event["done"] == true {
        draft.complete = true;
        draft.reply.stop = if event["done_reason"] == "length" { Stop::Length } else { Stop::Done };
        draft.reply.usage = Usage {
            input_tokens: event["prompt_eval_count"].count(),
            cached_tokens: 0,
            output_tokens: event["eval_count"].count(),
        };
    }
}
