//! OpenAI's Responses API, used statelessly.

use attache_model::{Output, OutputKind, Stop, Usage};
use serde_json::{Value, json};

use super::{chat, non_empty};
use crate::failure::Failure;
use crate::field::Field;
use crate::json::{Json, object};
use crate::reply::Draft;
use crate::request::{Block, Message, Request};
use crate::route::Route;
use crate::shape::Shape;

pub(super) const SHAPE: Shape =
    Shape { messages: "input", text_block, bound_reasoning: |_, _| None, ..chat::SHAPE };

pub(super) fn body<'a>(request: &'a Request, route: &'a Route) -> Json<'a> {
    let mut input = Vec::new();
    for (index, message) in request.messages.iter().enumerate() {
        match message {
            Message::User(blocks) => {
                let mut content = parts(blocks, route);
                if route.cache_marks
                    && index + 1 == request.messages.len()
                    && let Some(last) = content.last_mut()
                {
                    last.insert("prompt_cache_breakpoint", object! { "mode": "explicit" });
                }
                input.push(object! { "type": "message", "role": "user", "content": content });
            }
            Message::Assistant(outputs) => input.extend(outputs.iter().filter_map(item)),
            Message::ToolResults(results) => input.extend(results.iter().map(|result| {
                let output = match result.images().next() {
                    Some(_) => Json::Array(parts(&result.blocks, route)),
                    None => result.text().into(),
                };
                object! { "type": "function_call_output", "call_id": &result.call_id, "output": output }
            })),
        }
    }
    let tools = request.tools.iter().map(|tool| {
        object! {
            "type": "function", "name": &tool.name, "description": &tool.description,
            "parameters": &tool.parameters, "strict": false,
        }
    });
    object! {
        "model": &route.model,
        "stream": true,
        "store": false,
        "instructions": non_empty(&request.system),
        "tools": Json::non_empty(tools),
        "input": input,
    }
}

fn text_block(text: &str) -> Json<'_> {
    object! { "type": "input_text", "text": text }
}

fn parts<'a>(blocks: &'a [Block], route: &'a Route) -> Vec<Json<'a>> {
    let part = |block: &'a Block| match block {
        Block::Text(text) => text_block(text),
        Block::Image(image) => object! {
            "type": "input_image", "image_url": Json::DataUrl(image), "detail": route.detail.as_ref(),
        },
    };
    blocks.iter().map(part).collect()
}

fn item(output: &Output) -> Option<Json<'_>> {
    match &output.kind {
        OutputKind::Text { .. } => Some(object! {
            "type": "message",
            "role": "assistant",
            "phase": output.replay.as_ref(),
            "content": vec![object! { "type": "output_text", "text": output.text()? }],
        }),
        OutputKind::Reasoning { .. } => output.replay.as_ref().map(Json::from),
        OutputKind::ToolCall(call) => Some(object! {
            "type": "function_call", "call_id": &call.id, "name": &call.name,
            "arguments": call.argument_object().to_string(),
        }),
    }
}

pub(super) fn apply_event(event: &Value, draft: &mut Draft) -> Result<(), Failure> {
    // Some servers number no items. Their events still fall apart by kind.
    let slot = |kind: u64| event["output_index"].count() * 2 + kind;
    let response = &event["response"];
    match event["type"].text() {
        "response.output_text.delta" | "response.refusal.delta" => {
            draft.text(slot(0), event["delta"].text());
        }
        "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
            draft.reasoning(slot(1), event["delta"].text());
        }
        "response.output_item.done" => {
            let item = &event["item"];
            match item["type"].text() {
                "message" => {
                    draft.text(slot(0), "").replay = item["phase"].as_str().map(Value::from)
                }
                // With nothing stored on the server, an item without its content cannot be replayed.
                "reasoning" if !item["encrypted_content"].text().is_empty() => {
                    draft.reasoning(slot(1), "").replay = Some(json!({
                        "type": "reasoning", "id": item["id"], "summary": item["summary"].items(),
                        "encrypted_content": item["encrypted_content"],
                    }));
                }
                "function_call" => {
                    let fresh = u64::MAX - draft.reply.outputs.len() as u64;
                    draft.call(
                        fresh,
                        item["call_id"].text(),
                        item["name"].text(),
                        item["arguments"].text(),
                    );
                }
                _ => {}
            }
        }
        kind @ ("response.completed" | "response.incomplete") => {
            let usage = &response["usage"];
            draft.complete = true;
            draft.reply.usage = Usage {
                input_tokens: usage["input_tokens"].count(),
                cached_tokens: usage["input_tokens_details"]["cached_tokens"].count(),
                output_tokens: usage["output_tokens"].count(),
            };
            draft.reply.stop = match (kind, response["incomplete_details"]["reason"].text()) {
                ("response.completed", _) => Stop::Done,
                (_, "content_filter") => Stop::Declined,
                _ => Stop::Length,
            };
        }
        "response.failed" => return Err(Failure::from_event(response)),
        _ => {}
    }
    Ok(())
}
