//! A mail's attachments, which follow its first view and share its limits.

use attache_model::{Code, DocumentPart, MAX_TITLE_CHARS, Notice, Part, displayable};

use super::document::OpenDocument;
use super::{Admitted, Admitter};
use crate::error::AdmitErrorKind;
use crate::rules::{Pictures, TextLimits};

/// With less room than this left in a mail's view, its next attachment is only named.
const LEAST_ROOM: TextLimits = TextLimits { max_bytes: 2048, max_lines: 40 };
/// The most attachments that are tried, so that the remarks on them stay short.
const MAX_ENCLOSURES: usize = 32;

impl Admitter {
    /// Appends each attachment that fits to `admitted`. One that is refused does not cost the mail.
    pub(super) fn admit_enclosures(
        &self,
        open: &mut OpenDocument,
        mail: &mut DocumentPart,
        admitted: &mut Admitted,
    ) -> Result<(), AdmitErrorKind> {
        let mut admitter = self.clone();
        admitter.spend(&Part::Document(mail.clone()));
        let members = open.extraction.overview().members.clone();
        let mut omissions = Vec::new();
        for (index, member) in members.iter().enumerate().take(MAX_ENCLOSURES) {
            let path = displayable(&member.path, MAX_TITLE_CHARS);
            let reason = match admitter.enclosure_that_fits(open, index) {
                Ok(Some(enclosure)) => {
                    enclosure.parts.iter().for_each(|part| admitter.spend(part));
                    admitted.extend(enclosure);
                    continue;
                }
                Ok(None) => format!(
                    "this view has no room, or takes no pictures; it is {}/{path}",
                    mail.title()
                ),
                Err(reason) if reason.is_interruption() => return Err(reason),
                Err(reason) => reason.to_string(),
            };
            omissions.push(format!("its attachment {path} is left out: {reason}"));
        }
        if members.len() > MAX_ENCLOSURES {
            omissions
                .push(format!("its attachments after the first {MAX_ENCLOSURES} are left out"));
        }
        for clause in omissions {
            mail.view.notes.push(format!("Note: {clause}."));
            admitted.notices.push(Notice::new(Code::PartShown, format!("{}: {clause}", mail.name)));
        }
        Ok(())
    }

    fn enclosure_that_fits(
        &self,
        mail: &mut OpenDocument,
        index: usize,
    ) -> Result<Option<Admitted>, AdmitErrorKind> {
        let room = self.rules.text;
        if room.max_bytes < LEAST_ROOM.max_bytes || room.max_lines < LEAST_ROOM.max_lines {
            return Ok(None);
        }
        let (details, content) = self.take_member(mail, index)?;
        let mut enclosure = self.interpret(details, content)?;
        if let [Part::Image(image), ..] = &mut enclosure.parts[..] {
            if self.rules.document.max_pictures == 0 || self.options.pictures == Pictures::None {
                return Ok(None);
            }
            image.page = true;
        }
        Ok(Some(enclosure))
    }

    /// Lowers the limits by what `part` takes.
    fn spend(&mut self, part: &Part) {
        let text = part.to_text();
        let TextLimits { max_bytes, max_lines } = &mut self.rules.text;
        *max_bytes = max_bytes.saturating_sub(text.len());
        *max_lines = max_lines.saturating_sub(text.lines().count());
        let max_pictures = &mut self.rules.document.max_pictures;
        *max_pictures = max_pictures.saturating_sub(part.pictures().count());
    }
}
