//! What a tool's `path` names: an attachment by id, a project file, or else an attachment by name.

use std::path::Path;

use attache_admit::{Admitted, Pictures, Source, Subject};
use attache_model::document::DocumentKind;
use attache_model::{AttachmentId, Code, DocumentPart, Part, Report, Selection, Unit};

use crate::context::{Context, InReach};
use crate::failure::invalid_arguments;

/// The most attachments of one name that the model is told of.
const MAX_NAMESAKES: usize = 8;

/// Admits the project file or earlier attachment that a model means by `name`, so that another
/// session can have it, unless the name could mean several. This may block.
pub fn admit_named(context: &Context, name: &str) -> Result<Admitted, Report> {
    let named = Named::find(context, name)?;
    if let Some(meanings) = named.ambiguity() {
        return Err(invalid_arguments(format!("\"{name}\" is ambiguous. {meanings}")));
    }
    match named.subject {
        Subject::Attached { part: part @ Part::Document(_), member: None } => Ok(part.into()),
        subject => Ok(context.reader(Pictures::Auto).view(subject, Selection::default())?.content),
    }
}

pub(crate) struct Named {
    pub subject: Subject,
    /// Whether an attachment answered to its name, for want of a project file.
    is_by_name: bool,
    /// What else the name may have meant, the latest first.
    namesakes: Vec<AttachmentId>,
    /// Each range of the same document that the user attached, the latest first.
    ranges: Vec<DocumentPart>,
}

impl Named {
    pub(crate) fn find(context: &Context, name: &str) -> Result<Self, Report> {
        let in_reach = context.attachments.in_reach()?;
        let mut named = Self::among(&in_reach, context, name)?;
        if let Subject::Attached { part: Part::Document(chosen), .. } = &named.subject {
            let documents = in_reach.from_user.iter().filter_map(Part::as_document);
            named.ranges = documents.filter(|other| other.id == chosen.id).cloned().collect();
        }
        Ok(named)
    }

    /// The subject, as whichever of its attached ranges holds the start of `selection`.
    pub(crate) fn holding(&self, selection: Selection) -> Subject {
        let holds = |range: &&DocumentPart| {
            let wanted =
                if range.kind.unit() == Unit::Lines { selection.lines } else { selection.pages };
            range
                .reach
                .is_none_or(|reach| wanted.is_some_and(|wanted| reach.contains(wanted.start)))
        };
        self.ranges
            .iter()
            .find(holds)
            .map_or_else(|| self.subject.clone(), |range| self.as_range(range))
    }

    /// The subject, once for each different range of it that was attached.
    pub(crate) fn every_range(&self) -> Vec<Subject> {
        let mut ranges: Vec<_> = self.ranges.iter().collect();
        ranges.sort_by_key(|range| range.reach.map(|reach| (reach.start, reach.end)));
        ranges.dedup_by_key(|range| range.reach);
        match ranges[..] {
            [] => vec![self.subject.clone()],
            [whole, ..] if whole.reach.is_none() => vec![self.as_range(whole)],
            _ => ranges.into_iter().map(|range| self.as_range(range)).collect(),
        }
    }

    fn as_range(&self, range: &DocumentPart) -> Subject {
        let member = match &self.subject {
            Subject::Attached { member, .. } => member.clone(),
            Subject::File(_) => None,
        };
        Subject::Attached { part: Part::Document(range.clone()), member }
    }

    fn among(in_reach: &InReach, context: &Context, name: &str) -> Result<Self, Report> {
        let InReach { from_user, from_tools } = in_reach;
        let (first_step, member) = match name.split_once('/') {
            Some((first_step, member)) => (first_step, Some(member.to_owned())),
            None => (name, None),
        };
        if let Some(part) =
            from_user.iter().chain(from_tools).find_map(|part| by_id(part, first_step))
        {
            let subject = Subject::Attached { part, member };
            return Ok(Self {
                subject,
                is_by_name: false,
                namesakes: Vec::new(),
                ranges: Vec::new(),
            });
        }
        if name.starts_with("sha256:") {
            let message = format!("there is no attachment {first_step}");
            return Err(Report::new(
                Code::NotFound,
                message,
                "use the id in an attachment's label",
            ));
        }

        let project = context.admitter.project();
        let path = context.project_relative(name);
        let in_project = |path| Subject::File(Source::ProjectPath { path, lines: None }.into());
        let mut matches: Vec<_> = from_user.iter().filter(|part| part.has_name(name)).collect();
        // An animation is an image and a recording of one name, and the recording has it all.
        if matches.iter().any(|part| is_recording(part)) {
            matches.retain(|part| !part.is_image());
        }
        let subject = match project.resolve(&path) {
            Ok(real) => {
                // An earlier copy of this very file is not another meaning of its name.
                let place = project.relative(&real);
                matches.retain(|part| part.project_path() != place.as_deref());
                in_project(if real.is_dir() { Path::new(".").join(path).join("") } else { path })
            }
            Err(_) if project.leads_into_file(&path) => {
                matches.clear();
                in_project(path)
            }
            Err(_) => match matches.first() {
                Some(&part) => Subject::Attached { part: part.clone(), member: None },
                None => member_of_attachment(from_user, name).unwrap_or_else(|| in_project(path)),
            },
        };
        let chosen = if let Subject::Attached { part, .. } = &subject { part.id() } else { None };
        let mut namesakes = Vec::new();
        for id in matches.into_iter().filter_map(Part::id) {
            if Some(id) != chosen && !namesakes.contains(&id) && namesakes.len() < MAX_NAMESAKES {
                namesakes.push(id);
            }
        }
        Ok(Self {
            is_by_name: matches!(subject, Subject::Attached { .. }),
            subject,
            namesakes,
            ranges: Vec::new(),
        })
    }

    /// What the model should know of how its name was understood.
    pub(crate) fn remarks(&self) -> Vec<String> {
        const IS_COPY: &str = "No project file has that path. This is the copy as it was attached.";
        self.is_by_name.then(|| IS_COPY.to_owned()).into_iter().chain(self.ambiguity()).collect()
    }

    /// Says what was chosen and how to ask for the rest, if the name has several meanings.
    fn ambiguity(&self) -> Option<String> {
        let chosen = match &self.subject {
            _ if self.namesakes.is_empty() => return None,
            Subject::File(file) => format!("the project's ./{}", file.label()),
            Subject::Attached { part, .. } => format!("the latest attachment, {}", part.id()?),
        };
        let others: Vec<_> = self.namesakes.iter().map(ToString::to_string).collect();
        Some(format!("That name means {chosen}, but was also attached as {}", others.join(", ")))
    }
}

fn is_recording(part: &Part) -> bool {
    part.as_document().is_some_and(|document| document.kind == DocumentKind::Recording)
}

/// The attachment, or the picture in a document's view, whose id begins with `digits`.
fn by_id(part: &Part, digits: &str) -> Option<Part> {
    let Some(document) = part.as_document() else {
        return part.has_id(digits).then(|| part.clone());
    };
    let mut pictures = document.view.pictures().cloned().map(Part::Image);
    let picture = pictures.find(|picture| picture.has_id(digits));
    picture.or_else(|| (document.is_kept() && part.has_id(digits)).then(|| part.clone()))
}

/// Reads `name` as `a.zip/member`, where `a.zip` was attached.
fn member_of_attachment(attached: &[Part], name: &str) -> Option<Subject> {
    name.match_indices('/').find_map(|(at, _)| {
        let mut documents = attached.iter().filter(|part| part.as_document().is_some());
        let part = documents.find(|part| part.has_name(&name[..at]))?.clone();
        Some(Subject::Attached { part, member: Some(name[at + 1..].to_owned()) })
    })
}
