//! Google's `generateContent` API.

use attache_model::{Format, Output, OutputKind, Stop, Usage};
use serde_json::Value;

use super::{alternating, non_empty};
use crate::field::Field;
use crate::json::{Json, object};
use crate::reply::Draft;
use crate::request::{Block, Image, Message, Request, ToolResult};
use crate::route::Route;
use crate::shape::{MediaType, Payload, Shape};
use crate::span::{Members, Span};

/// Google's documented stand-in for the signature of a call that has none.
const UNSIGNED: &str = "skip_thought_signature_validator";

/// Nothing may follow function responses in their content. They are the user's, but go by a role of
/// their own until the end, so that what the user says next is not joined to them.
const RESPONSES: &str = "responses";

pub(super) const SHAPE: Shape = Shape {
    messages: "contents",
    wrappers: &["generateContentRequest", "generate_content_request"],
    takes_lone_objects: true,
    signs_pictures: true,
    refuses_empty_answers: false,
    text_block,
    bound_reasoning: |_, _| None,
};

pub(super) fn body<'a>(request: &'a Request, route: &'a Route) -> Json<'a> {
    let turns = alternating(request.messages.iter().flat_map(|message| match message {
        Message::User(blocks) => vec![("user", blocks.iter().map(part).collect())],
        Message::Assistant(outputs) => vec![("model", model_parts(outputs))],
        Message::ToolResults(results) => result_turns(results, route),
    }));
    let contents = turns.into_iter().map(|(role, parts)| {
        object! { "role": if role == RESPONSES { "user" } else { role }, "parts": parts }
    });
    let declarations = request.tools.iter().map(|tool| {
        object! { "name": &tool.name, "description": &tool.description, "parametersJsonSchema": &tool.parameters }
    });
    let system =
        non_empty(&request.system).map(|text| object! { "parts": vec![object! { "text": text }] });
    let tools = (!request.tools.is_empty())
        .then(|| vec![object! { "functionDeclarations": Json::non_empty(declarations) }]);
    object! { "systemInstruction": system, "tools": tools, "contents": Json::Array(contents.collect()) }
}

fn text_block(text: &str) -> Json<'_> {
    object! { "text": text }
}

fn part(block: &Block) -> Json<'_> {
    match block {
        Block::Text(text) => text_block(text),
        Block::Image(image) => inline(image),
    }
}

fn inline(image: &Image) -> Json<'_> {
    object! { "inlineData": object! { "mimeType": image.media_type, "data": Json::Base64(image) } }
}

fn model_parts(outputs: &[Output]) -> Vec<Json<'_>> {
    // Of parallel calls, only the first is signed.
    let first_call = outputs.iter().position(|output| output.call().is_some());
    let parts = outputs.iter().enumerate().filter_map(|(index, output)| {
        let signature = output.replay.as_ref().and_then(Value::as_str);
        Some(match &output.kind {
            OutputKind::Text { text } => {
                output.text().or(signature)?;
                object! { "text": text, "thoughtSignature": signature }
            }
            OutputKind::Reasoning { text } => {
                object! { "text": text, "thought": true, "thoughtSignature": signature? }
            }
            OutputKind::ToolCall(call) => object! {
                "functionCall": object! { "id": own_id(&call.id), "name": &call.name, "args": call.argument_object() },
                "thoughtSignature": signature.or((first_call == Some(index)).then_some(UNSIGNED)),
            },
        })
    });
    parts.collect()
}

fn result_turns<'a>(
    results: &'a [ToolResult],
    route: &Route,
) -> Vec<(&'static str, Vec<Json<'a>>)> {
    // Before Gemini 3, a function response cannot hold images, so they follow the responses.
    let nested = !["gemini-1", "gemini-2"].iter().any(|old| route.model.starts_with(old));
    let responses = results
        .iter()
        .map(|result| {
            let response = match result.is_error {
                true => object! { "error": result.text() },
                false => object! { "output": result.text() },
            };
            let images = Json::non_empty(result.images().filter(|_| nested).map(inline));
            object! { "functionResponse": object! {
                "id": own_id(&result.call_id), "name": &result.name, "response": response, "parts": images,
            }}
        })
        .collect();
    let mut images = Vec::new();
    for result in results.iter().filter(|_| !nested) {
        images.extend(result.images_heading().map(|heading| object! { "text": heading }));
        images.extend(result.images().map(inline));
    }
    vec![(RESPONSES, responses), ("user", images)]
}

fn own_id(id: &str) -> Option<&str> {
    (!crate::reply::is_local_id(id)).then_some(id)
}

pub(super) fn image_in<'a>(part: &Members<'a>) -> Option<Payload<'a>> {
    let inline = part.get(&["inlineData", "inline_data"])?.members();
    let data = inline.get(&["data"])?;
    let declared = inline.get(&["mimeType", "mime_type"]);
    // Sound, video and documents come in the same shape.
    let essence = attache_model::essence(&declared.and_then(Span::text).unwrap_or_default());
    let media_type = declared.map_or(MediaType::Missing("mimeType"), MediaType::Member);
    (essence.starts_with("image/") || starts_like_image(data))
        .then_some(Payload { data, media_type })
}

fn starts_like_image(base64: Span<'_>) -> bool {
    let written = String::from_utf8_lossy(base64.bytes().get(1..25).unwrap_or_default());
    let standard = written.replace('\\', "").replace('-', "+").replace('_', "/");
    let start = standard.get(..16).unwrap_or_default();
    base64_simd::forgiving_decode_to_vec(start.as_bytes())
        .is_ok_and(|bytes| Format::sniff(&bytes).is_some())
}

pub(super) fn apply_event(event: &Value, draft: &mut Draft) {
    let candidate = &event["candidates"][0];
    let usage = &event["usageMetadata"];
    for part in candidate["content"]["parts"].items() {
        apply_part(part, draft);
    }
    let stop =
        match (candidate["finishReason"].text(), event["promptFeedback"]["blockReason"].text()) {
            ("", "") => None,
            ("STOP" | "MALFORMED_FUNCTION_CALL", _) => Some(Stop::Done),
            ("MAX_TOKENS" | "CONTINUATION", _) => Some(Stop::Length),
            _ => Some(Stop::Declined),
        };
    if let Some(stop) = stop {
        draft.reply.stop = stop;
        draft.complete = true;
    }
    if usage.is_object() {
        draft.reply.usage = Usage {
            input_tokens: usage["promptTokenCount"].count(),
            cached_tokens: usage["cachedContentTokenCount"].count(),
            output_tokens: usage["candidatesTokenCount"].count()
                + usage["thoughtsTokenCount"].count(),
        };
    }
}

/// Parts have no index. Text runs on in the last piece until that is signed or the kind changes.
fn apply_part(part: &Value, draft: &mut Draft) {
    let fresh = draft.reply.outputs.len() as u64;
    let call = &part["functionCall"];
    let thought = part["thought"] == true;
    let runs_on = draft.reply.outputs.last().is_some_and(|last| match last.kind {
        OutputKind::Text { .. } => !thought && last.replay.is_none(),
        OutputKind::Reasoning { .. } => thought && last.replay.is_none(),
        OutputKind::ToolCall(_) => false,
    });
    let slot = fresh - u64::from(runs_on);
    let output = if call.is_object() {
        draft.call(fresh, call["id"].text(), call["name"].text(), &call["args"].to_string())
    } else if thought {
        draft.reasoning(slot, part["text"].text())
    } else {
        draft.text(slot, part["text"].text())
    };
    output.replay = non_empty(part["thoughtSignature"].text()).map(Value::from);
}
