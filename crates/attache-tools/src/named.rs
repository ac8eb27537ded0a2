//! What a tool's `path` names: an attachment by id, a project file, or else an attachment by name.

use std::path::{Path, PathBuf};

use attache_admit::{Admitted, Attachment, Options, Oversize, Source};
use attache_model::{AttachmentId, Code, Part, Report, Span};

use crate::context::{Context, InReach};
use crate::failure::invalid_arguments;

/// The most attachments of one name that the model is told of.
const MAX_NAMESAKES: usize = 8;

/// Admits the project file or earlier attachment that a model means by `name`, unless it could
/// mean several. This may block.
pub fn admit_named(context: &Context, name: &str) -> Result<Admitted, Report> {
    let named = Named::find(context, name)?;
    match named.ambiguity() {
        Some(meanings) => Err(invalid_arguments(format!("\"{name}\" is ambiguous. {meanings}"))),
        None => named.open(context, None),
    }
}

pub(crate) struct Named {
    pub target: Target,
    /// What else the name may have meant, the latest first.
    namesakes: Vec<AttachmentId>,
}

pub(crate) enum Target {
    /// A path from the project's root, at which there may be nothing.
    Project(PathBuf),
    ById(Part),
    ByName(Part),
}

impl Named {
    pub(crate) fn find(context: &Context, name: &str) -> Result<Self, Report> {
        let InReach { from_user, from_tools } = context.attachments.in_reach()?;
        if let Some(part) = from_user.iter().chain(&from_tools).find(|part| part.has_id(name)) {
            return Ok(Self { target: Target::ById(part.clone()), namesakes: Vec::new() });
        }
        if name.starts_with("sha256:") {
            let message = format!("there is no attachment {name}");
            return Err(Report::new(
                Code::NotFound,
                message,
                "use the id in an attachment's label",
            ));
        }

        let project = context.admitter.project();
        let path = context.project_relative(name);
        let mut matches: Vec<_> =
            from_user.into_iter().filter(|part| part.has_name(name)).collect();
        let target = match project.resolve(&path) {
            Ok(real) => {
                // An earlier copy of this very file is not another meaning of its name.
                let place = project.relative(&real);
                matches.retain(|part| part.project_path() != place.as_deref());
                Target::Project(if real.is_dir() {
                    Path::new(".").join(path).join("")
                } else {
                    path
                })
            }
            Err(_) => matches.first().cloned().map_or(Target::Project(path), Target::ByName),
        };
        let chosen = if let Target::ByName(part) = &target { part.id() } else { None };
        let mut namesakes = Vec::new();
        for id in matches.iter().filter_map(Part::id) {
            if Some(id) != chosen && !namesakes.contains(&id) && namesakes.len() < MAX_NAMESAKES {
                namesakes.push(id);
            }
        }
        Ok(Self { target, namesakes })
    }

    /// Says what was chosen and how to ask for the rest, if the name has several meanings.
    pub(crate) fn ambiguity(&self) -> Option<String> {
        let chosen = match &self.target {
            _ if self.namesakes.is_empty() => return None,
            Target::Project(path) => format!("the project's ./{}", path.display()),
            Target::ById(part) | Target::ByName(part) => {
                format!("the latest attachment, {}", part.id()?)
            }
        };
        let others: Vec<_> = self.namesakes.iter().map(ToString::to_string).collect();
        Some(format!("That name means {chosen}, but was also attached as {}", others.join(", ")))
    }

    /// Admits a project file's `lines`, or takes up an attachment whole.
    pub(crate) fn open(self, context: &Context, lines: Option<Span>) -> Result<Admitted, Report> {
        match self.target {
            Target::Project(path) => {
                let options = Options { oversize: Oversize::KeepStart, ..Options::default() };
                let admitter = context.admitter.clone().with(options);
                Ok(admitter.admit(Attachment::from(Source::ProjectPath { path, lines }))?)
            }
            Target::ById(Part::Image(image)) | Target::ByName(Part::Image(image)) => {
                Ok(Admitted::reopen(context.attachments.store(), image)?)
            }
            Target::ById(part) | Target::ByName(part) => Ok(part.into()),
        }
    }
}
