//! Connects a turn to its tools: the built-in ones, `task`, and those that a front end has lent.

mod attached;
mod task;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use attache_content::wire::Route;
use attache_content::{Code, Part, Report, ToolCall, ToolSpec};
use attache_provider::Providers;
use attache_tools::{Context, Tool, ToolOutput, ToolResult, ToolSet, Toolbox, Zoom};
use tokio_util::sync::CancellationToken;

use self::attached::SessionAttachments;
pub(crate) use self::task::RunChild;
use self::task::Task;
use crate::db::{Database, history};
use crate::error::Result;
use crate::id::SessionId;
use crate::session::Session;
use crate::sessions::Sessions;
use crate::tasks::{blocking, lock};
use crate::workspace::Workspaces;

pub(crate) struct SessionTools {
    pub db: Arc<Database>,
    pub sessions: Arc<Sessions>,
    pub workspaces: Arc<Workspaces>,
    pub providers: Arc<Providers>,
    pub lent: Mutex<HashMap<SessionId, Arc<dyn Toolbox>>>,
}

/// The turn that a tool is called in.
#[derive(Clone, Copy)]
pub(crate) struct CallSite<'a> {
    pub session: &'a Arc<Session>,
    pub route: &'a Route,
    pub interrupt: &'a CancellationToken,
    pub children: &'a Arc<dyn RunChild>,
}

impl SessionTools {
    /// What a session's requests offer the model, which is nothing unless tools are `enabled`.
    pub(crate) fn specs(
        &self,
        session: &Session,
        route: &Route,
        enabled: bool,
    ) -> Result<Vec<ToolSpec>> {
        if !enabled {
            return Ok(Vec::new());
        }
        let mut specs = ToolSet::builtin().specs();
        // The planner takes it out again if the model turns out to take no images.
        specs.push(Zoom::spec_in(route.thousandths));
        specs.extend(task::may_delegate(&self.sessions, session)?.then(Task::spec));
        specs.extend(self.lent_to(session).iter().flat_map(|toolbox| toolbox.tools()));
        Ok(specs)
    }

    /// A failure is the model's to deal with, so it is an output like any other.
    pub(crate) async fn call(&self, site: CallSite<'_>, call: &ToolCall) -> ToolOutput {
        self.try_call(site, call).await.unwrap_or_else(ToolOutput::failure)
    }

    async fn try_call(&self, site: CallSite<'_>, call: &ToolCall) -> ToolResult {
        let task = Task {
            sessions: self.sessions.clone(),
            children: site.children.clone(),
            parent: site.session.clone(),
            model: site.route.id(),
        };
        let tools =
            ToolSet::builtin().with(Zoom).with(task).with_toolboxes(self.lent_to(site.session));
        let output = tools.call(&self.context(site).await?, call).await;

        // An image that the model cannot take must not enter the history, where it would block it.
        if output.parts.iter().any(Part::is_image)
            && self.providers.discover(site.route.clone(), true).await?.vision != Some(true)
        {
            let message = "the result is an image, and this model takes none";
            return Err(Report::new(Code::UnsupportedCapability, message, "tell the user"));
        }
        Ok(output)
    }

    async fn context(&self, site: CallSite<'_>) -> Result<Context> {
        let (workspaces, session) = (self.workspaces.clone(), site.session.clone());
        let workspace = blocking(move || workspaces.of(&session)).await?;
        let (db, id, model) = (self.db.clone(), site.session.id.clone(), site.route.id());
        let layout = blocking(move || db.read(|db| history::layout(db, &id, &model))).await?;
        let attachments = SessionAttachments { db: self.db.clone(), session: site.session.clone() };
        Ok(Context {
            admitter: workspace.admitter.clone(),
            interrupt: site.interrupt.clone(),
            attachments: Arc::new(attachments),
            sight: layout.sight(site.route),
        })
    }

    fn lent_to(&self, session: &Session) -> Option<Arc<dyn Toolbox>> {
        lock(&self.lent).get(&session.id).cloned()
    }
}
