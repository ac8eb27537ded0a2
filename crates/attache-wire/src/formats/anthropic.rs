//! Anthropic's Messages API.

use attache_model::{Output, OutputKind, Stop, Usage};
use serde_json::{Value, json};

use super::{alternating, non_empty};
use crate::field::Field;
use crate::json::{Json, object};
use crate::reply::Draft;
use crate::request::{Block, Message, Request, ToolResult};
use crate::route::Route;
use crate::shape::{MediaType, Payload, Reasoning, Shape};
use crate::span::Members;

pub(super) const SHAPE: Shape = Shape {
    messages: "messages",
    wrappers: &[],
    takes_lone_objects: false,
    signs_pictures: false,
    refuses_empty_answers: true,
    text_block,
    bound_reasoning,
};

pub(super) fn body<'a>(request: &'a Request, route: &'a Route) -> Json<'a> {
    let mut turns = alternating(request.messages.iter().map(|message| match message {
        Message::User(blocks) => ("user", blocks.iter().map(block).collect()),
        Message::Assistant(outputs) => ("assistant", outputs.iter().filter_map(output).collect()),
        Message::ToolResults(results) => ("user", results.iter().map(tool_result).collect()),
    }));
    if route.cache_marks
        && let Some(last) = turns.last_mut().and_then(|(_, blocks)| blocks.last_mut())
    {
        last.insert("cache_control", object! { "type": "ephemeral" });
    }
    let messages =
        turns.into_iter().map(|(role, content)| object! { "role": role, "content": content });
    let tools = request.tools.iter().map(|tool| {
        object! { "name": &tool.name, "description": &tool.description, "input_schema": &tool.parameters }
    });
    object! {
        "model": &route.model,
        "max_tokens": route.max_output,
        "stream": true,
        "system": non_empty(&request.system),
        "tools": Json::non_empty(tools),
        "messages": Json::Array(messages.collect()),
    }
}

fn text_block(text: &str) -> Json<'_> {
    object! { "type": "text", "text": text }
}

fn block(block: &Block) -> Json<'_> {
    match block {
        Block::Text(text) => text_block(text),
        Block::Image(image) => object! {
            "type": "image",
            "source": object! { "type": "base64", "media_type": image.media_type, "data": Json::Base64(image) },
        },
    }
}

fn output(output: &Output) -> Option<Json<'_>> {
    match &output.kind {
        OutputKind::Text { .. } => output.text().map(text_block),
        OutputKind::Reasoning { text } => match output.replay.as_ref()? {
            Value::String(signature) => {
                Some(object! { "type": "thinking", "thinking": text, "signature": signature })
            }
            redacted => Some(redacted.into()),
        },
        OutputKind::ToolCall(call) => Some(object! {
            "type": "tool_use", "id": call_id(&call.id), "name": &call.name, "input": call.argument_object(),
        }),
    }
}

fn tool_result(result: &ToolResult) -> Json<'_> {
    object! {
        "type": "tool_result",
        "tool_use_id": call_id(&result.call_id),
        "content": Json::non_empty(result.blocks.iter().map(block)),
        "is_error": result.is_error.then_some(true),
    }
}

/// Other providers allow more in an id, and a session may have begun with one of them.
fn call_id(id: &str) -> String {
    id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

pub(super) fn image_in<'a>(block: &Members<'a>) -> Option<Payload<'a>> {
    let source = block.get(&["source"]).filter(|_| block.text("type") == "image")?.members();
    let declared = source.get(&["media_type"]);
    let media_type = declared.map_or(MediaType::Missing("media_type"), MediaType::Member);
    Some(Payload { data: source.get(&["data"])?, media_type })
}

fn bound_reasoning(answer: &Members<'_>, _model: &str) -> Option<Reasoning> {
    let blocks = answer.get(&["content"])?.elements();
    let (siblings, signed): (Vec<_>, Vec<_>) = blocks
        .map(|block| (block.range(), block.members().text("type").ends_with("thinking")))
        .unzip();
    signed.contains(&true).then_some(Reasoning { siblings, signed })
}

pub(super) fn apply_event(event: &Value, draft: &mut Draft) {
    let slot = event["index"].count();
    match event["type"].text() {
        "message_start" => note_usage(&event["message"]["usage"], &mut draft.reply.usage),
        "content_block_start" => apply_block(slot, &event["content_block"], draft),
        "content_block_delta" => apply_block(slot, &event["delta"], draft),
        "message_delta" => {
            note_usage(&event["usage"], &mut draft.reply.usage);
            draft.reply.stop = match event["delta"]["stop_reason"].text() {
                "max_tokens" | "model_context_window_exceeded" => Stop::Length,
                "refusal" => Stop::Declined,
                _ => Stop::Done,
            };
        }
        "message_stop" => draft.complete = true,
        _ => {}
    }
}

fn apply_block(slot: u64, block: &Value, draft: &mut Draft) {
    match block["type"].text() {
        "text" | "text_delta" => {
            draft.text(slot, block["text"].text());
        }
        "thinking" | "thinking_delta" | "signature_delta" => {
            let output = draft.reasoning(slot, block["thinking"].text());
            if let Some(more) = non_empty(block["signature"].text()) {
                let earlier = output.replay.take().unwrap_or_default();
                output.replay = Some([earlier.text(), more].concat().into());
            }
        }
        "redacted_thinking" => {
            let replay = json!({ "type": "redacted_thinking", "data": block["data"] });
            draft.reasoning(slot, "").replay = Some(replay);
        }
        "tool_use" | "input_json_delta" => {
            draft.call(
                slot,
                block["id"].text(),
                block["name"].text(),
                block["partial_json"].text(),
            );
        }
        _ => {}
    }
}

/// Counts are cumulative, and each event carries only some of them.
fn note_usage(reported: &Value, usage: &mut Usage) {
    let cached = reported["cache_read_input_tokens"].count();
    let input = reported["input_tokens"].count() + reported["cache_creation_input_tokens"].count();
    usage.cached_tokens = usage.cached_tokens.max(cached);
    usage.input_tokens = usage.input_tokens.max(input + cached);
    usage.output_tokens = usage.output_tokens.max(reported["output_tokens"].count());
}
