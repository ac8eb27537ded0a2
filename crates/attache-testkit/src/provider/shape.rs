//! What each wire format's documentation demands of a request.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Cursor;

use serde_json::Value;

use super::{Limits, Received};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

impl Api {
    pub(super) fn of(path: &str) -> Option<Self> {
        let endings = [
            ("/chat/completions", Self::Chat),
            ("/responses", Self::Responses),
            ("/messages", Self::Anthropic),
            (":streamGenerateContent", Self::Gemini),
            ("/api/chat", Self::Ollama),
        ];
        let path = path.split('?').next()?;
        endings.into_iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, api)| api)
    }

    fn list_key(self) -> &'static str {
        match self {
            Self::Chat | Self::Anthropic | Self::Ollama => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        }
    }
}

type Checked = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

/// Fills in what the request holds, and gives the status and reason if it must be refused.
pub(super) fn check(api: Api, request: &mut Received, limits: Limits) -> Result<(), (u16, String)> {
    request.json =
        serde_json::from_slice(&request.body).map_err(|error| (400, error.to_string()))?;
    request.messages = items(&request.json[api.list_key()]).to_vec();
    request
        .messages
        .iter_mut()
        .for_each(|message| remove_keys(message, &["cache_control", "prompt_cache_breakpoint"]));
    let mut walk = Walk {
        api,
        request,
        limits,
        open_calls: Vec::new(),
        text: String::new(),
        images: Vec::new(),
        piece_starts: Vec::new(),
    };
    let result = walk.conversation();
    let Walk { text, images, piece_starts, .. } = walk;
    request.piece_starts = piece_starts;
    (request.text, (request.image_paths, request.images)) = (text, images.into_iter().unzip());
    if request.body.len() > limits.body_bytes {
        return Err((413, "too big".to_owned()));
    }
    result.map_err(|fault| (400, fault))
}

/// Binds reasoning to all that came before it, earlier reasoning aside, as Claude does.
pub(super) fn signature(api: Api, body: &Value, messages: &[Value]) -> String {
    fn digest(value: &Value, hasher: &mut DefaultHasher) {
        match value {
            Value::Array(list) => list
                .iter()
                .filter(|item| item["type"] != "thinking")
                .for_each(|item| digest(item, hasher)),
            Value::Object(fields) => fields.values().for_each(|field| digest(field, hasher)),
            // The ends and length of a long string tell it from others well enough.
            Value::String(text) => {
                (text.len(), text.get(..200), text.get(text.len().saturating_sub(200)..))
                    .hash(hasher)
            }
            other => other.hash(hasher),
        }
    }
    let mut hasher = DefaultHasher::new();
    if api == Api::Anthropic {
        [&body["system"], &body["tools"]]
            .into_iter()
            .chain(messages)
            .for_each(|value| digest(value, &mut hasher));
    }
    format!("signed-{:x}", hasher.finish())
}

struct Walk<'a> {
    api: Api,
    request: &'a Received,
    limits: Limits,
    open_calls: Vec<String>,
    text: String,
    images: Vec<(String, Vec<u8>)>,
    piece_starts: Vec<(usize, usize)>,
}

impl Walk<'_> {
    fn conversation(&mut self) -> Checked {
        let Received { json: body, messages, headers, .. } = self.request;
        ensure!(self.api == Api::Gemini || body["model"].is_string(), "no model");
        if self.api == Api::Anthropic {
            ensure!(
                body["max_tokens"].is_u64() && headers.contains_key("anthropic-version"),
                "no max_tokens or version"
            );
        }
        if self.api == Api::Ollama {
            let known =
                ["model", "messages", "tools", "stream", "options", "truncate", "shift", "think"];
            only_fields(body, &known)?;
            ensure!(self.request.path == "/api/chat", "Ollama's own API has no version");
        }
        let mut last_role = "";
        for (index, message) in messages.iter().enumerate() {
            let (role, path) = (text(&message["role"]), format!("{}.{index}", self.api.list_key()));
            self.start_piece();
            match self.api {
                Api::Ollama => self.ollama(message, &path)?,
                Api::Chat => self.chat(message, &path)?,
                Api::Responses => self.responses(message, &path)?,
                Api::Anthropic | Api::Gemini => {
                    let may_repeat = self.api == Api::Gemini && role == "user";
                    ensure!(
                        (role != last_role || may_repeat) && (index > 0 || role == "user"),
                        "{path}: roles must alternate"
                    );
                    self.turn(index, &path)?;
                }
            }
            last_role = role;
        }
        ensure!(
            !messages.is_empty() && !["assistant", "model"].contains(&last_role),
            "it must end with the user"
        );
        ensure!(self.images.len() <= self.limits.images, "{} images", self.images.len());
        self.no_open_calls()
    }

    fn chat(&mut self, message: &Value, path: &str) -> Checked {
        let content = &message["content"];
        if message["role"] == "tool" {
            ensure!(content.is_string(), "{path}: a tool message holds only text");
            self.close_call(&message["tool_call_id"])?;
        } else {
            self.no_open_calls()?;
        }
        for call in items(&message["tool_calls"]) {
            ensure!(
                serde_json::from_str::<Value>(text(&call["function"]["arguments"])).is_ok(),
                "{path}: bad arguments"
            );
            self.open_call(&call["id"])?;
        }
        if message["role"] == "system" {
            Ok(())
        } else {
            self.blocks(content, &format!("{path}.content"), message["role"] == "user")
        }
    }

    fn ollama(&mut self, message: &Value, path: &str) -> Checked {
        let known =
            ["role", "content", "thinking", "images", "tool_calls", "tool_name", "tool_call_id"];
        only_fields(message, &known)?;
        ensure!(message["content"].is_string(), "{path}: the content must be a string");
        match text(&message["role"]) {
            "system" => return Ok(()),
            "tool" => self.close_call(&message["tool_name"])?,
            "user" | "assistant" => self.no_open_calls()?,
            other => return Err(format!("{path}: no role is called {other}")),
        }
        for function in items(&message["tool_calls"]).iter().map(|call| &call["function"]) {
            ensure!(function["arguments"].is_object(), "{path}: the arguments must be an object");
            self.open_call(&function["name"])?;
        }
        for (index, image) in items(&message["images"]).iter().enumerate() {
            self.image(None, text(image), &format!("{path}.images.{index}"))?;
        }
        self.blocks(&message["content"], path, false)
    }

    fn start_piece(&mut self) {
        self.piece_starts.push((self.text.len(), self.images.len()));
    }

    fn responses(&mut self, item: &Value, path: &str) -> Checked {
        match item["type"].as_str().unwrap_or("message") {
            "message" => self.no_open_calls().and_then(|()| {
                self.blocks(&item["content"], &format!("{path}.content"), item["role"] == "user")
            }),
            "function_call" => self.open_call(&item["call_id"]),
            "function_call_output" => self
                .close_call(&item["call_id"])
                .and_then(|()| self.blocks(&item["output"], &format!("{path}.output"), true)),
            "reasoning"
                if item["id"].is_string()
                    && item["summary"].is_array()
                    && item["encrypted_content"].is_string() =>
            {
                Ok(())
            }
            other => Err(format!("{path}: bad item of type {other}")),
        }
    }

    /// A turn of Anthropic, in which tool results come first, or of Gemini, in which they come last.
    fn turn(&mut self, index: usize, path: &str) -> Checked {
        let Received { json: body, messages, .. } = self.request;
        let (key, from_user) = (
            if self.api == Api::Gemini { "parts" } else { "content" },
            messages[index]["role"] == "user",
        );
        let content = &messages[index][key];
        if content.is_string() {
            return self.blocks(content, path, from_user);
        }
        ensure!(!items(content).is_empty(), "{path} is empty");
        let is_response = |part: &&Value| part["functionResponse"].is_object();
        ensure!(
            items(content)
                .iter()
                .skip_while(|part| !is_response(part))
                .all(|part| is_response(&part)),
            "Requests ending with a model turn are not supported"
        );
        for (number, block) in items(content).iter().enumerate() {
            let (path, response) = (format!("{path}.{key}.{number}"), &block["functionResponse"]);
            if block["type"] == "tool_result" {
                self.close_call(&block["tool_use_id"])?;
                self.blocks(&block["content"], &format!("{path}.content"), true)?;
            } else if response.is_object() {
                self.close_call(&response["name"])?;
                let outcome = response["response"]
                    .as_object()
                    .ok_or(format!("{path}: the response must be an object"))?;
                outcome.values().try_for_each(|words| self.blocks(words, &path, false))?;
                self.blocks(&response["parts"], &format!("{path}.functionResponse.parts"), true)?;
            } else if block["type"] == "tool_use" {
                ensure!(block["input"].is_object(), "{path}: the input must be an object");
                self.open_call(&block["id"])?;
            } else if block["functionCall"].is_object() {
                ensure!(
                    !self.open_calls.is_empty() || block["thoughtSignature"].is_string(),
                    "{path}: the first call must be signed"
                );
                self.open_call(&block["functionCall"]["name"])?;
            } else if block["type"] == "thinking" {
                ensure!(
                    block["signature"] == signature(self.api, body, &messages[..index]),
                    "{path} is bound to a different conversation"
                );
            } else {
                ensure!(
                    self.api == Api::Gemini || !from_user || self.open_calls.is_empty(),
                    "{path}: tool results must come first"
                );
                self.block(block, &path, from_user)?;
            }
        }
        if from_user { self.no_open_calls() } else { Ok(()) }
    }

    fn blocks(&mut self, content: &Value, path: &str, images_allowed: bool) -> Checked {
        self.text.extend(content.as_str().into_iter().flat_map(|words| [words, "\n"]));
        items(content).iter().enumerate().try_for_each(|(index, block)| {
            self.block(block, &format!("{path}.{index}"), images_allowed)
        })
    }

    fn block(&mut self, block: &Value, path: &str, images_allowed: bool) -> Checked {
        self.start_piece();
        let from_url = |url| text(url).strip_prefix("data:")?.split_once(";base64,");
        let image = match (self.api, text(&block["type"])) {
            (Api::Chat, "image_url") => from_url(&block["image_url"]["url"]),
            (Api::Responses, "input_image") => from_url(&block["image_url"]),
            (Api::Anthropic, "image") => {
                Some((text(&block["source"]["media_type"]), text(&block["source"]["data"])))
            }
            (Api::Gemini, "") if block["inlineData"].is_object() => {
                Some((text(&block["inlineData"]["mimeType"]), text(&block["inlineData"]["data"])))
            }
            (Api::Chat | Api::Anthropic, "text")
            | (Api::Responses, "input_text" | "output_text")
            | (Api::Gemini, "") => {
                ensure!(
                    !text(&block["text"]).trim().is_empty()
                        || block["thoughtSignature"].is_string(),
                    "{path} is blank"
                );
                return self.blocks(&block["text"], path, false);
            }
            _ => None,
        };
        let (media_type, data) = image
            .filter(|_| images_allowed)
            .ok_or(format!("{path} is not a block that belongs here"))?;
        self.image(Some(media_type), data, path)
    }

    fn image(&mut self, media_type: Option<&str>, data: &str, path: &str) -> Checked {
        let bytes = base64_simd::STANDARD
            .decode_to_vec(data)
            .map_err(|_| format!("{path} is not base64"))?;
        let reader = image::ImageReader::new(Cursor::new(&bytes)).with_guessed_format().unwrap();
        let (format, size) = (reader.format(), reader.into_dimensions());
        let decodes = !self.limits.decodes || image::load_from_memory(&bytes).is_ok();
        self.images.push((path.to_owned(), bytes));
        ensure!(decodes, "{path} could not be processed");
        let (width, height) = size.map_err(|error| format!("{path}: {error}"))?;
        if let Some(media_type) = media_type {
            ensure!(
                format.is_some_and(|format| format.to_mime_type() == media_type),
                "{path} is not {media_type}"
            );
        }
        ensure!(data.len() <= self.limits.image_base64_bytes, "{path} is {} bytes", data.len());
        ensure!(
            width.min(height) >= 32 && width.max(height) <= self.limits.side,
            "{path} is {width}x{height}"
        );
        Ok(())
    }

    fn open_call(&mut self, id: &Value) -> Checked {
        ensure!(!text(id).is_empty(), "a call has no id");
        self.open_calls.push(text(id).to_owned());
        Ok(())
    }

    fn close_call(&mut self, id: &Value) -> Checked {
        let index = self
            .open_calls
            .iter()
            .position(|open| id == open)
            .ok_or(format!("result {id} answers no call"))?;
        self.open_calls.remove(index);
        Ok(())
    }

    fn no_open_calls(&self) -> Checked {
        ensure!(self.open_calls.is_empty(), "calls {:?} have no result", self.open_calls);
        Ok(())
    }
}

/// Ollama ignores a field that it does not know, which would hide a misspelling.
fn only_fields(object: &Value, known: &[&str]) -> Checked {
    for key in object.as_object().into_iter().flat_map(|fields| fields.keys()) {
        ensure!(known.contains(&key.as_str()), "no field is called {key}");
    }
    Ok(())
}

fn remove_keys(value: &mut Value, keys: &[&str]) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(|item| remove_keys(item, keys)),
        Value::Object(fields) => {
            fields.retain(|key, _| !keys.contains(&key.as_str()));
            fields.values_mut().for_each(|field| remove_keys(field, keys));
        }
        _ => {}
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
