//! A model's answer, whole and under construction.

use std::collections::HashMap;

use attache_model::{Answer, Output, OutputKind, Stop, ToolCall, Usage};

/// One answer, as the provider sent it. [`Reply::into_answer`] makes the record to keep.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// Its text, reasoning and tool calls, in order.
    pub outputs: Vec<Output>,
    /// What it cost.
    pub usage: Usage,
    /// Why it ended.
    pub stop: Stop,
}

/// New words to show while an answer streams.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Delta {
    /// More words of the answer.
    Text(String),
    /// More words of the reasoning that leads to it.
    Reasoning(String),
}

/// Marks a call id that the provider never saw.
const LOCAL_ID_PREFIX: &str = "local_";

impl Reply {
    /// The answer's text, without reasoning.
    pub fn text(&self) -> String {
        self.outputs.iter().filter_map(Output::text).collect()
    }

    /// The tools to run.
    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.outputs.iter().filter_map(Output::call)
    }

    /// The answer as message `seq` of a conversation. A call that came with no id is given one.
    pub fn into_answer(self, seq: u64) -> Answer {
        let Self { mut outputs, usage, stop } = self;
        for (index, output) in outputs.iter_mut().enumerate() {
            if let OutputKind::ToolCall(call) = &mut output.kind
                && call.id.is_empty()
            {
                call.id = format!("{LOCAL_ID_PREFIX}{seq}_{index}");
            }
        }
        Answer { outputs, usage, stop }
    }
}

/// Whether a call's id is one that [`Reply::into_answer`] made up.
pub(crate) fn is_local_id(id: &str) -> bool {
    id.starts_with(LOCAL_ID_PREFIX)
}

/// A reply under construction. Providers address its pieces by an index of their own, the slot.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub reply: Reply,
    pub complete: bool,
    pub deltas: Vec<Delta>,
    slots: HashMap<u64, usize>,
}

impl Draft {
    /// The piece in `slot`, begun as `kind` if there is none yet.
    pub(crate) fn slot(&mut self, slot: u64, kind: impl FnOnce() -> OutputKind) -> &mut Output {
        let outputs = &mut self.reply.outputs;
        let index = *self.slots.entry(slot).or_insert_with(|| {
            outputs.push(kind().into());
            outputs.len() - 1
        });
        &mut outputs[index]
    }

    pub(crate) fn text(&mut self, slot: u64, words: &str) -> &mut Output {
        self.append(slot, words, Delta::Text, |text| OutputKind::Text { text })
    }

    pub(crate) fn reasoning(&mut self, slot: u64, words: &str) -> &mut Output {
        self.append(slot, words, Delta::Reasoning, |text| OutputKind::Reasoning { text })
    }

    /// Adds to the call in `slot`. Its id and name come once, its arguments in fragments.
    pub(crate) fn call(&mut self, slot: u64, id: &str, name: &str, arguments: &str) -> &mut Output {
        // Some servers give every call the same index, and only the ids tell them apart.
        let earlier = self.slots.get(&slot).and_then(|&index| self.reply.outputs[index].call());
        if earlier.is_some_and(|call| !id.is_empty() && !call.id.is_empty() && call.id != id) {
            self.slots.remove(&slot);
        }
        let output = self.slot(slot, || OutputKind::ToolCall(ToolCall::default()));
        if let OutputKind::ToolCall(call) = &mut output.kind {
            for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
                if field.is_empty() {
                    field.push_str(value);
                }
            }
            call.arguments.push_str(arguments);
        }
        output
    }

    fn append(
        &mut self,
        slot: u64,
        words: &str,
        delta: fn(String) -> Delta,
        kind: fn(String) -> OutputKind,
    ) -> &mut Output {
        if !words.is_empty() {
            self.deltas.push(delta(words.to_owned()));
        }
        let output = self.slot(slot, || kind(String::new()));
        if let OutputKind::Text { text } | OutputKind::Reasoning { text } = &mut output.kind {
            text.push_str(words);
        }
        output
    }
}
