//! Assembles an answer from a stream of events, in any format.

use attache_model::Stop;
use serde_json::Value;

use crate::api::Api;
use crate::failure::Failure;
use crate::reply::{Delta, Draft, Reply};

/// Builds a [`Reply`] from the events of a stream.
#[derive(Debug)]
pub struct StreamDecoder {
    api: Api,
    draft: Draft,
    has_seen_done: bool,
}

impl StreamDecoder {
    /// A decoder for one response.
    pub fn new(api: Api) -> Self {
        Self { api, draft: Draft::default(), has_seen_done: false }
    }

    /// Takes one event, and gives the words that it adds. Unknown events are ignored.
    pub fn push(&mut self, data: &str) -> Result<Vec<Delta>, Failure> {
        match data.trim() {
            "" => {}
            "[DONE]" if self.api == Api::OpenaiChat => {
                self.draft.complete = true;
                self.has_seen_done = true;
            }
            "[DONE]" => {}
            data => {
                let event: Value = serde_json::from_str(data)
                    .map_err(|error| Failure::transient(format!("unreadable event: {error}")))?;
                if !event["error"].is_null()
                    || event["type"] == "error"
                    || event["object"] == "error"
                {
                    return Err(Failure::from_event(&event));
                }
                self.api.apply_event(&event, &mut self.draft)?;
            }
        }
        Ok(std::mem::take(&mut self.draft.deltas))
    }

    /// Whether the final event has come, so that there is no need to wait for the connection to close.
    pub fn is_over(&self) -> bool {
        // The usage may follow the event that ends the answer.
        match self.api {
            Api::OpenaiChat => self.has_seen_done,
            Api::Gemini => false,
            _ => self.is_whole(),
        }
    }

    /// Whether the model has finished, so that a broken connection loses none of the answer.
    pub fn is_whole(&self) -> bool {
        self.draft.complete
    }

    /// The answer. A stream that ended before its final event has failed.
    pub fn finish(self) -> Result<Reply, Failure> {
        if !self.draft.complete {
            return Err(Failure::transient("the answer's stream ended before its final event"));
        }
        let mut reply = self.draft.reply;
        if reply.stop != Stop::Done {
            // A call that was cut off has only part of its arguments.
            reply.outputs.retain(|output| output.call().is_none());
        }
        Ok(reply)
    }
}
