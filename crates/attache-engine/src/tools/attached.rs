//! A session's attachments, as its tools see them.

use std::collections::HashSet;
use std::sync::Arc;

use attache_content::{Message, ObjectStore, Report};
use attache_tools::{Attachments, InReach};

use crate::engine::Engine;
use crate::session::Session;

pub(super) struct SessionAttachments {
    pub engine: Engine,
    pub session: Arc<Session>,
}

impl Attachments for SessionAttachments {
    fn in_reach(&self) -> Result<InReach, Report> {
        let Self { engine, session } = self;
        let tool_results: HashSet<u64> = engine
            .messages(&session.id, 0, None)?
            .into_iter()
            .filter(|entry| matches!(entry.message, Message::Tool { .. }))
            .map(|entry| entry.seq)
            .collect();

        let mut in_reach = InReach::default();
        let latest_first = engine.attachments(&session.id)?.into_iter().rev();
        for attachment in latest_first.filter(|attachment| !attachment.detached) {
            // A child's project files were read for it by `task`.
            let handed_down = session.parent.is_some() && attachment.part.project_path().is_some();
            if handed_down || tool_results.contains(&attachment.position.seq) {
                in_reach.from_tools.push(attachment.part);
            } else {
                in_reach.from_user.push(attachment.part);
            }
        }
        Ok(in_reach)
    }

    fn store(&self) -> &dyn ObjectStore {
        self.engine.store()
    }
}
