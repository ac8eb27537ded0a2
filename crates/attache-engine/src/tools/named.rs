//! What a tool's `path` names: an attachment by id, a project file, or else an attachment by name.

use std::path::{Path, PathBuf};

use attache_content::{
    Admitted, Attachment, AttachmentId, LineRange, Message, Options, Oversize, Part, Report, Source,
};

use super::{ToolContext, ToolResult, project_relative};
use crate::db::history;
use crate::error::EngineError;
use crate::session::{has_id, has_name, id_of};

/// The most attachments of one name that the model is told of.
const MAX_NAMESAKES: usize = 8;

pub(super) struct Named {
    pub target: Target,
    /// What else the name may have meant, the latest first.
    namesakes: Vec<AttachmentId>,
}

pub(super) enum Target {
    /// A path from the project's root, at which there may be nothing.
    Project(PathBuf),
    ById(Part),
    ByName(Part),
}

impl Named {
    pub(super) fn find(context: &ToolContext, name: &str) -> Result<Self, Report> {
        let Attached { given, from_tools } = Attached::to(context)?;
        if let Some(part) = given.iter().chain(&from_tools).find(|part| has_id(part, name)) {
            return Ok(Self { target: Target::ById(part.clone()), namesakes: Vec::new() });
        }
        if name.starts_with("sha256:") {
            return Err(EngineError::NoAttachment(name.to_owned()).into());
        }

        let admitter = context.admitter()?;
        let (project, path) = (admitter.project(), project_relative(&admitter, name));
        let mut matches: Vec<_> = given.into_iter().filter(|part| has_name(part, name)).collect();
        let target = match project.resolve(&path) {
            Ok(real) => {
                // An earlier copy of this very file is not another meaning of its name.
                let place = project.relative(&real);
                matches.retain(|part| place_in_project(part) != place.as_deref());
                Target::Project(if real.is_dir() {
                    Path::new(".").join(path).join("")
                } else {
                    path
                })
            }
            Err(_) => matches.first().cloned().map_or(Target::Project(path), Target::ByName),
        };
        let chosen = if let Target::ByName(part) = &target { id_of(part) } else { None };
        let mut namesakes = Vec::new();
        for id in matches.iter().filter_map(id_of) {
            if Some(id) != chosen && !namesakes.contains(&id) && namesakes.len() < MAX_NAMESAKES {
                namesakes.push(id);
            }
        }
        Ok(Self { target, namesakes })
    }

    /// Says what was chosen and how to ask for the rest, if the name has several meanings.
    pub(super) fn ambiguity(&self) -> Option<String> {
        let chosen = match &self.target {
            _ if self.namesakes.is_empty() => return None,
            Target::Project(path) => format!("the project's ./{}", path.display()),
            Target::ById(part) | Target::ByName(part) => {
                format!("the latest attachment, {}", id_of(part)?)
            }
        };
        let others: Vec<_> = self.namesakes.iter().map(ToString::to_string).collect();
        Some(format!("That name means {chosen}, but was also attached as {}", others.join(", ")))
    }

    /// Admits a project file's `lines`, or takes up an attachment whole.
    pub(super) fn open(self, context: &ToolContext, lines: Option<LineRange>) -> ToolResult {
        match self.target {
            Target::Project(path) => {
                let options = Options { oversize: Oversize::KeepStart, ..Options::default() };
                let admitter = context.admitter()?.with(options);
                Ok(admitter.admit(Attachment::from(Source::ProjectPath { path, lines }))?)
            }
            Target::ById(Part::Image(image)) | Target::ByName(Part::Image(image)) => {
                Ok(Admitted::reopen(context.engine.store(), image)?)
            }
            Target::ById(part) | Target::ByName(part) => Ok(part.into()),
        }
    }
}

/// A session's attachments that have not been detached, the latest first.
#[derive(Default)]
struct Attached {
    given: Vec<Part>,
    /// These answer only to their ids, so that none is served in place of a project file.
    from_tools: Vec<Part>,
}

impl Attached {
    fn to(ToolContext { engine, session, .. }: &ToolContext) -> Result<Self, EngineError> {
        let detached = engine.0.db.read(|db| history::detached(db, &session.id))?;
        let mut attached = Self::default();
        for entry in engine.messages(&session.id, 0, None)? {
            for (position, part) in entry.parts() {
                if matches!(part, Part::Text { .. }) || detached.contains(&position) {
                    continue;
                }
                // A child's project files were read for it by `task`.
                let handed_down = session.parent.is_some() && place_in_project(part).is_some();
                if handed_down || matches!(entry.message, Message::Tool { .. }) {
                    attached.from_tools.push(part.clone());
                } else {
                    attached.given.push(part.clone());
                }
            }
        }
        attached.given.reverse();
        attached.from_tools.reverse();
        Ok(attached)
    }
}

fn place_in_project(part: &Part) -> Option<&str> {
    match part {
        Part::Image(image) => image.path.as_deref(),
        Part::File(file) => file.path.as_deref(),
        _ => None,
    }
}
