//! Files inside archives and mail, named as `a.zip/path`. Nothing is unpacked to disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use attache_model::{DisplayName, MAX_DESCRIPTION_CHARS, displayable};

use super::Admitter;
use super::details::AttachmentDetails;
use super::document::OpenDocument;
use super::load::Content;
use crate::error::AdmitErrorKind;
use crate::source::{Source, spelling, split_at_file};

/// How many containers may lie around a file.
const MAX_DEPTH: usize = 3;

impl Admitter {
    /// If the path of `source` goes on below a file, cuts it back to that file and gives the rest.
    pub(super) fn split_member(&self, source: &mut Source) -> Option<String> {
        let (base, path) = match source {
            Source::Path { path, .. } => (Path::new(""), path),
            Source::ProjectPath { path, .. } => (self.project.root(), path),
            _ => return None,
        };
        let (container, member) = split_at_file(base, path)?;
        *path = container;
        Some(member)
    }

    /// Follows [`AttachmentDetails::member`] down to the file that it names, if it is set.
    pub(crate) fn unpack(
        &self,
        mut details: AttachmentDetails,
        content: Content,
    ) -> Result<(AttachmentDetails, Content), AdmitErrorKind> {
        let Some(path) = details.member.take() else { return Ok((details, content)) };
        let not_found = || AdmitErrorKind::NotFound { near: Vec::new() };
        let Content::Bytes { bytes, .. } = content else { return Err(not_found()) };
        let signature = self.document_signature(&bytes, &details).ok_or_else(not_found)?;
        // The user's range is of the member.
        let lines = details.lines.take();
        let mut container = self.open_document(Arc::new(bytes), signature, details, None)?;
        let (details, content) = self.find_member(&mut container, &path)?;
        Ok((AttachmentDetails { lines, ..details }, content))
    }

    /// The file at `path` inside `container`, which may lead through further containers.
    pub(crate) fn find_member(
        &self,
        container: &mut OpenDocument,
        path: &str,
    ) -> Result<(AttachmentDetails, Content), AdmitErrorKind> {
        let members = &container.extraction.overview().members;
        let found = (0..).zip(members).find_map(|(index, member)| {
            match path.strip_prefix(member.path.trim_start_matches('/'))? {
                "" => Some((index, None)),
                below => Some((index, Some(below.strip_prefix('/')?.to_owned()))),
            }
        });
        let Some((index, member)) = found else {
            let paths = members.iter().map(|member| PathBuf::from(&member.path));
            let near = spelling::near_matches(Path::new(path), paths).into_iter();
            let near = near.map(|near| format!("{}/{near}", container.part.title())).collect();
            return Err(AdmitErrorKind::NotFound { near });
        };
        let (details, content) = self.take_member(container, index)?;
        self.unpack(AttachmentDetails { member, ..details }, content)
    }

    /// The member at `index`, under the deny list and the limits.
    pub(crate) fn take_member(
        &self,
        OpenDocument { extraction, part, depth }: &mut OpenDocument,
        index: usize,
    ) -> Result<(AttachmentDetails, Content), AdmitErrorKind> {
        if let Some(reach) = part.reach {
            return Err(AdmitErrorKind::OutOfReach { reach, unit: part.kind.unit() });
        }
        if *depth >= MAX_DEPTH {
            return Err(AdmitErrorKind::TooDeep { limit: MAX_DEPTH });
        }
        let member = extraction.overview().members[index].clone();
        let inside = member.path.trim_start_matches('/');
        self.check_denied(Path::new(inside))?;
        let limit = self.rules.document.max_bytes;
        if member.bytes > limit {
            return Err(AdmitErrorKind::SourceTooLarge { bytes: member.bytes, limit });
        }
        let details = AttachmentDetails {
            name: Some(DisplayName::new(inside)),
            path: Some(displayable(&format!("{}/{inside}", part.title()), MAX_DESCRIPTION_CHARS)),
            depth: *depth + 1,
            ..AttachmentDetails::default()
        };
        Ok((details, Content::Bytes { bytes: extraction.member(index)?, declared: None }))
    }
}
