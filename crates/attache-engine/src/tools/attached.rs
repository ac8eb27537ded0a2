//! A session's attachments, as its tools see them.

use std::sync::Arc;

use attache_content::{Message, ObjectStore, Part, Report};
use attache_tools::{Attachments, InReach};

use crate::db::{Database, history};
use crate::session::Session;

pub(super) struct SessionAttachments {
    pub db: Arc<Database>,
    pub session: Arc<Session>,
}

impl Attachments for SessionAttachments {
    fn in_reach(&self) -> Result<InReach, Report> {
        let id = &self.session.id;
        let (entries, detached) = self
            .db
            .read(|db| Ok((history::after(db, id, 0, None)?, history::detached(db, id)?)))?;
        let mut in_reach = InReach::default();
        for entry in &entries {
            for (position, part) in entry.parts() {
                if matches!(part, Part::Text { .. }) || detached.contains(&position) {
                    continue;
                }
                // A child's project files were read for it by `task`.
                let handed_down = self.session.parent.is_some() && part.project_path().is_some();
                if handed_down || matches!(entry.message, Message::Tool { .. }) {
                    in_reach.from_tools.push(part.clone());
                } else {
                    in_reach.from_user.push(part.clone());
                }
            }
        }
        in_reach.from_user.reverse();
        in_reach.from_tools.reverse();
        Ok(in_reach)
    }

    fn store(&self) -> Arc<dyn ObjectStore> {
        Arc::new(self.db.store.clone())
    }
}
