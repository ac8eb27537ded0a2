//! Keeps a turn's own tool results from outgrowing the model's context. No summary can, since a
//! summary covers only earlier turns.

use attache_model::{Conversation, Entry, Message};
use attache_wire::Route;

use super::{Assembled, SentImage, text_tokens};

const ASSUMED_CONTEXT: u64 = 128_000;
/// The rest is left for the answer, and for the error in our estimate.
const FULL_PERCENT: u64 = 80;

/// The model's context in tokens, or a usual one if nothing says.
pub fn context_of(route: &Route) -> u64 {
    route.context.unwrap_or(ASSUMED_CONTEXT)
}

/// The results that must become labels before `request` is sent. Once any must, they go until the turn
/// takes half of the context, so that the request's start then holds for some steps.
pub(super) fn results_to_elide(
    conversation: &Conversation,
    request: &Assembled,
    context: u64,
) -> Vec<u64> {
    let full = context / 100 * FULL_PERCENT;
    if request.tokens <= full {
        return Vec::new();
    }
    let turn = TurnCost::of(conversation, request);
    if turn.total <= full {
        return Vec::new();
    }
    // The newest result may still fit the context itself, and only the provider knows for sure.
    turn.oldest_results(context / 2, context)
}

/// Whether the running turn's prompt alone, with these of its images, would overfill the context.
pub(super) fn prompt_is_too_long(
    conversation: &Conversation,
    images: &[SentImage],
    route: &Route,
) -> bool {
    let prompts = conversation.entries.iter().filter(|entry| {
        entry.seq >= conversation.turn_start && matches!(entry.message, Message::User { .. })
    });
    let tokens: u64 = prompts.map(|entry| tokens_of(entry, images)).sum();
    tokens > context_of(route) / 100 * FULL_PERCENT
}

/// The results to give up after the provider found `request` too long. None, unless they are most of
/// it: earlier turns are better summarised.
pub(super) fn results_to_halve(conversation: &Conversation, request: &Assembled) -> Vec<u64> {
    let turn = TurnCost::of(conversation, request);
    let results: u64 = turn.results.iter().map(|(_, tokens)| tokens).sum();
    if results * 2 < request.tokens {
        return Vec::new();
    }
    let newest_goes_above = if turn.results.len() == 1 { 0 } else { u64::MAX };
    turn.oldest_results(turn.total / 2, newest_goes_above)
}

/// What the running turn takes of a request, in tokens.
struct TurnCost {
    total: u64,
    /// The sequence number and cost of each tool result that is shown, oldest first.
    results: Vec<(u64, u64)>,
}

impl TurnCost {
    fn of(conversation: &Conversation, request: &Assembled) -> Self {
        let mut turn = Self { total: 0, results: Vec::new() };
        for entry in &conversation.entries {
            if entry.seq < conversation.turn_start || request.layout.elided.contains(&entry.seq) {
                continue;
            }
            let tokens = tokens_of(entry, &request.images);
            turn.total += tokens;
            if matches!(entry.message, Message::Tool { .. }) {
                turn.results.push((entry.seq, tokens));
            }
        }
        turn
    }

    /// The oldest results whose loss brings the turn down to `goal`. The newest goes only if the turn
    /// is still above `newest_goes_above` without all the others.
    fn oldest_results(&self, goal: u64, newest_goes_above: u64) -> Vec<u64> {
        let mut left = self.total;
        let mut chosen = Vec::new();
        for (index, &(seq, tokens)) in self.results.iter().enumerate() {
            let is_newest = index + 1 == self.results.len();
            if left <= if is_newest { newest_goes_above } else { goal } {
                break;
            }
            left -= tokens;
            chosen.push(seq);
        }
        chosen
    }
}

fn tokens_of(entry: &Entry, images: &[SentImage]) -> u64 {
    let text_bytes: usize = match &entry.message {
        Message::Assistant { reply, .. } => reply.text().len(),
        message => message.parts().iter().map(|part| part.to_text().len()).sum(),
    };
    let images = images.iter().filter(|image| image.position.seq == entry.seq);
    text_tokens(text_bytes as u64) + images.map(|image| image.tokens).sum::<u64>()
}
