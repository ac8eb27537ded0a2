//! Lets another process script the provider and read what it received.

use serde_json::{Value, json};

use super::{Answer, Gate, Received, State};

pub(super) fn respond(state: &mut State, request: &Received) -> Option<Value> {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    match request.path.strip_prefix("/control/")? {
        "script" => state.script.extend(body.as_array()?.iter().map(answer)),
        "limits" => {
            let limit = |name: &str, default: usize| {
                body[name].as_u64().map_or(default, |value| value as usize)
            };
            state.limits.images = limit("images", state.limits.images);
            state.limits.body_bytes = limit("bodyBytes", state.limits.body_bytes);
            state.limits.side = limit("side", state.limits.side as usize) as u32;
            state.limits.decodes = body["decodes"] == true;
        }
        "take" => {
            return Some(
                state
                    .received
                    .drain(..)
                    .map(|request| describe(&request, body["images"] != false))
                    .collect(),
            );
        }
        _ => return None,
    }
    Some(Value::Null)
}

fn answer(script: &Value) -> Answer {
    let mut answer = Answer::text(script["text"].as_str().unwrap_or_default());
    if let Some(tool) = script["call"].as_str() {
        answer = answer.and_call(tool, script["arguments"].clone());
    }
    if script["reasoned"] == true {
        answer = answer.reasoned();
    }
    if let Ok(status) = serde_json::from_value(script["status"].clone()) {
        return Answer::error(status, script["error"].clone());
    }
    if script["held"] == true { answer.held(&Gate::default()) } else { answer }
}

fn describe(request: &Received, with_images: bool) -> Value {
    let encode = |image| {
        if with_images { base64_simd::STANDARD.encode_to_string(image) } else { String::new() }
    };
    json!({
        "path": request.path,
        "headers": request.headers,
        "status": request.status,
        "fault": request.fault,
        "bytes": request.body.len(),
        "text": request.text,
        "tools": request.json["tools"],
        "images": request.images.iter().map(encode).collect::<Vec<_>>(),
        "arrived": request.arrived.map(|time| time.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs_f64()),
    })
}
