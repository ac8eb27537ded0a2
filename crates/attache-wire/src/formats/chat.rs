//! OpenAI's Chat Completions API, and the servers that imitate it.

use attache_model::{Output, Stop, Usage};
use serde_json::Value;

use super::non_empty;
use crate::failure::Failure;
use crate::field::Field;
use crate::json::{Json, object};
use crate::reply::Draft;
use crate::request::{Block, Image, Message, Request};
use crate::route::Route;
use crate::shape::{MediaType, Payload, Reasoning, Shape};
use crate::span::Members;

// Tool calls take their own index as their slot, and that is never this large.
const TEXT_SLOT: u64 = u64::MAX;
const REASONING_SLOT: u64 = u64::MAX - 1;

pub(super) const SHAPE: Shape = Shape {
    messages: "messages",
    wrappers: &[],
    takes_lone_objects: false,
    signs_pictures: false,
    refuses_empty_answers: false,
    text_block: |text| text_part(text),
    bound_reasoning,
};

pub(super) fn body<'a>(request: &'a Request, route: &'a Route) -> Json<'a> {
    let system =
        non_empty(&request.system).map(|text| object! { "role": "system", "content": text });
    let mut messages: Vec<Json<'a>> = system.into_iter().collect();
    for (index, message) in request.messages.iter().enumerate() {
        let mut parts = Vec::new();
        match message {
            Message::User(blocks) => parts.extend(blocks.iter().map(|block| match block {
                Block::Text(text) => text_part(text),
                Block::Image(image) => image_part(image, route),
            })),
            Message::Assistant(outputs) => messages.extend(assistant(outputs)),
            // A tool message holds only text, and none may be missing before another role speaks.
            // So all of them come first, then one user message with their images.
            Message::ToolResults(results) => {
                for result in results {
                    messages.push(object! {
                        "role": "tool", "tool_call_id": &result.call_id, "content": result.text(),
                    });
                    parts.extend(result.images_heading().map(text_part));
                    parts.extend(result.images().map(|image| image_part(image, route)));
                }
            }
        }
        let Some(last) = parts.last_mut() else { continue };
        if route.cache_marks && index + 1 == request.messages.len() {
            last.insert("cache_control", object! { "type": "ephemeral" });
        }
        messages.push(object! { "role": "user", "content": parts });
    }
    object! {
        "model": &route.model,
        "stream": true,
        "stream_options": object! { "include_usage": true },
        "tools": tools(request),
        "messages": messages,
    }
}

pub(super) fn tools(request: &Request) -> Json<'_> {
    Json::non_empty(request.tools.iter().map(|tool| {
        let function = object! {
            "name": &tool.name, "description": &tool.description, "parameters": &tool.parameters,
        };
        object! { "type": "function", "function": function }
    }))
}

fn text_part<'a>(text: impl Into<Json<'a>>) -> Json<'a> {
    object! { "type": "text", "text": text.into() }
}

fn image_part<'a>(image: &'a Image, route: &'a Route) -> Json<'a> {
    let source = object! { "url": Json::DataUrl(image), "detail": route.detail.as_ref() };
    object! { "type": "image_url", "image_url": source }
}

fn assistant(outputs: &[Output]) -> Option<Json<'_>> {
    let text: String = outputs.iter().filter_map(Output::text).collect();
    let calls = Json::non_empty(outputs.iter().filter_map(Output::call).map(|call| {
        let function =
            object! { "name": &call.name, "arguments": call.argument_object().to_string() };
        object! { "id": &call.id, "type": "function", "function": function }
    }));
    if text.is_empty() && matches!(calls, Json::Absent) {
        return None;
    }
    Some(object! {
        "role": "assistant",
        "content": text,
        "tool_calls": calls,
        "reasoning_details": outputs.iter().find_map(|output| output.replay.as_ref()),
    })
}

/// Responses spells these blocks alike, but without the inner object.
pub(super) fn image_in<'a>(block: &Members<'a>) -> Option<Payload<'a>> {
    let url = match block.get(&["image_url"]) {
        Some(holder) => {
            let url = holder.members().get(&["url"]).unwrap_or(holder);
            url.bytes().get(1..6)?.eq_ignore_ascii_case(b"data:").then_some(url)
        }
        None => {
            let file = block.get(&["file"]).map(|file| file.members());
            let url = file.as_ref().unwrap_or(block).get(&["file_data"])?;
            url.bytes().starts_with(b"\"data:image").then_some(url)
        }
    };
    Some(Payload { data: url?, media_type: MediaType::InUrl })
}

/// Gateways pass on Claude's reasoning in these members. Gemini's is not bound, and must go back.
fn bound_reasoning(answer: &Members<'_>, model: &str) -> Option<Reasoning> {
    if model.contains("gemini") {
        return None;
    }
    let index = answer.position(&["reasoning_details", "thinking_blocks"])?;
    let siblings = answer.ranges();
    let signed = (0..siblings.len()).map(|member| member == index).collect();
    Some(Reasoning { siblings, signed })
}

pub(super) fn apply_event(event: &Value, draft: &mut Draft) -> Result<(), Failure> {
    let choice = &event["choices"][0];
    let usage = &event["usage"];
    if !choice["error"].is_null() {
        return Err(Failure::from_event(choice));
    }
    let delta = &choice["delta"];
    if let Some(words) =
        non_empty(delta["reasoning"].text()).or(non_empty(delta["reasoning_content"].text()))
    {
        draft.reasoning(REASONING_SLOT, words);
    }
    for words in delta["content"].items().iter().flat_map(|part| texts(&part["thinking"])) {
        draft.reasoning(REASONING_SLOT, words);
    }
    for detail in delta["reasoning_details"].items() {
        let replay = &mut draft.reasoning(REASONING_SLOT, "").replay;
        if let Value::Array(details) = replay.get_or_insert(Value::Array(Vec::new())) {
            join_detail(details, detail);
        }
    }
    for words in [&delta["content"], &delta["refusal"]].into_iter().flat_map(texts) {
        draft.text(TEXT_SLOT, words);
    }
    for (position, call) in (0..).zip(delta["tool_calls"].items()) {
        let slot = if call["index"].is_u64() { call["index"].count() } else { position };
        let function = &call["function"];
        draft.call(slot, call["id"].text(), function["name"].text(), function["arguments"].text());
    }
    if let Some(reason) = non_empty(choice["finish_reason"].text()) {
        draft.complete = true;
        match reason {
            "length" | "model_length" => draft.reply.stop = Stop::Length,
            "content_filter" => draft.reply.stop = Stop::Declined,
            "error" | "abort" | "network_error" | "insufficient_system_resource" => {
                return Err(Failure::transient(format!("the answer broke off with \"{reason}\"")));
            }
            _ => {}
        }
    }
    if usage.is_object() {
        draft.reply.usage = Usage {
            input_tokens: usage["prompt_tokens"].count(),
            cached_tokens: usage["prompt_tokens_details"]["cached_tokens"].count(),
            output_tokens: usage["completion_tokens"].count(),
        };
    }
    Ok(())
}

/// The words of content that is either a string or, as Mistral sends it, a list of parts.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let parts = content.items().iter().map(|part| &part["text"]);
    parts.chain([content]).filter_map(|words| non_empty(words.text()))
}

/// OpenRouter streams one block of reasoning as many fragments, and wants it back whole.
fn join_detail(details: &mut Vec<Value>, fragment: &Value) {
    let continued = details.last_mut().filter(|last| {
        fragment["type"] == "reasoning.text"
            && last["type"] == fragment["type"]
            && last["index"] == fragment["index"]
    });
    let (Some(Value::Object(last)), Value::Object(fields)) = (continued, fragment) else {
        return details.push(fragment.clone());
    };
    for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        match last.get_mut(key) {
            Some(Value::String(text)) if key == "text" || key == "signature" => {
                text.push_str(value.text())
            }
            _ => {
                last.insert(key.clone(), value.clone());
            }
        }
    }
}
