//! The bookkeeping of sending one request, and planning it again for as long as that may help.

use attache_model::{Conversation, Notice};
use attache_wire::{Cause, Failure, Route};
use sha2::{Digest, Sha256};

use crate::recovery;
use crate::refit::{Adjustments, Receipt};
use crate::request::{Assembled, Layout};

/// How often one request is planned again before its refusal stands.
pub const MAX_REPLANS: usize = 3;

/// The attempts at one request. It does no I/O, so the loop around it is the caller's:
///
/// 1. Send the body. If it is accepted, show [`Self::take_notices`].
/// 2. If not, ask [`Self::replan`] or [`Self::refit`] what to change, and write the new body.
/// 3. Go back to 1 if [`Self::may_send`] allows that body.
///
/// The last refusal stands as soon as step 2 or 3 says no.
#[derive(Debug, Default)]
pub struct Attempts {
    /// The digest of each body that was refused.
    refused: Vec<[u8; 32]>,
    /// What the latest plan changes, which is told only if its body goes out.
    proposed: Option<Notice>,
    notices: Vec<Notice>,
}

impl Attempts {
    /// The layout to assemble next, now that `request` has ended in `failure`.
    pub fn replan(
        &mut self,
        request: &Assembled,
        conversation: &Conversation,
        route: &Route,
        failure: &Failure,
    ) -> Option<Layout> {
        self.plan_again(&request.body, failure, |cause| request.replan(conversation, route, cause))
    }

    /// The adjustments to fit with next, now that the body `sent` has ended in `failure`.
    pub fn refit(
        &mut self,
        adjustments: &Adjustments,
        sent: &[u8],
        receipt: &Receipt,
        failure: &Failure,
    ) -> Option<Adjustments> {
        self.plan_again(sent, failure, |cause| adjustments.after(sent, receipt, cause))
    }

    /// Whether a new plan's body may go out, which it may not if it has been refused before.
    pub fn may_send(&mut self, body: &[u8]) -> bool {
        let is_new = !self.refused.contains(&digest(body));
        self.notices.extend(self.proposed.take().filter(|_| is_new));
        is_new
    }

    /// Keeps the notices of a body that is about to go out, until one is accepted.
    pub fn add_notices(&mut self, notices: impl IntoIterator<Item = Notice>) {
        self.notices.extend(notices);
    }

    /// What the user has not yet been told, in the order in which it happened.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    fn plan_again<Plan>(
        &mut self,
        body: &[u8],
        failure: &Failure,
        plan: impl FnOnce(&Cause) -> Option<(Plan, Notice)>,
    ) -> Option<Plan> {
        self.refused.push(digest(body));
        if self.refused.len() > MAX_REPLANS {
            return None;
        }
        let (plan, notice) = plan(recovery::cause_in_request(failure)?)?;
        self.proposed = Some(notice);
        Some(plan)
    }
}

fn digest(body: &[u8]) -> [u8; 32] {
    Sha256::digest(body).into()
}
