//! What travels with an attachment's bytes.

use attache_model::{
    DisplayName, Extent, MAX_DESCRIPTION_CHARS, Part, Span, TextKind, TextPart, displayable,
};

use crate::source::Attachment;

/// What is known of an attachment besides its bytes.
#[derive(Debug, Clone, Default)]
pub(crate) struct AttachmentDetails {
    pub(super) name: Option<DisplayName>,
    pub(super) path: Option<String>,
    pub(super) description: Option<String>,
    pub(crate) lines: Option<Span>,
    /// The byte of the first of those lines to start at, from 1.
    pub(crate) column: Option<usize>,
    /// The path, inside this container, of the file that is meant.
    pub(crate) member: Option<String>,
    /// How many containers it was taken out of.
    pub(super) depth: usize,
    pub(super) piped: bool,
    pub(super) from_clipboard: bool,
}

impl AttachmentDetails {
    pub(super) fn new(attachment: &Attachment) -> Self {
        let description =
            attachment.description.as_deref().map(|text| displayable(text, MAX_DESCRIPTION_CHARS));
        Self {
            name: attachment.name.as_deref().map(DisplayName::new),
            description: description.filter(|text| !text.is_empty()),
            ..Self::default()
        }
    }

    pub(crate) fn display_name(&self, fallback: &str) -> DisplayName {
        self.name
            .clone()
            .unwrap_or_else(|| DisplayName::new(if self.piped { "stdin" } else { fallback }))
    }

    /// Its project-relative path, or else its name.
    pub(crate) fn title(&self) -> String {
        self.path.clone().unwrap_or_else(|| self.display_name("text").to_string())
    }

    pub(super) fn is_named_like_image(&self) -> bool {
        let name =
            self.name.as_ref().map(|name| name.as_str().to_ascii_lowercase()).unwrap_or_default();
        [".png", ".jpg", ".jpeg", ".gif", ".webp"].iter().any(|extension| name.ends_with(extension))
    }

    /// Whether it is a program's output, in which an escape byte is a colour and not code.
    pub(super) fn is_log(&self) -> bool {
        const EXTENSIONS: [&str; 8] =
            ["log", "out", "err", "output", "stdout", "stderr", "txt", "jsonl"];
        let name = self.display_name("text").as_str().to_ascii_lowercase();
        // Rotation adds a number or a date, as in `app.log.1` and `syslog-20260101`.
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-_".contains(c));
        self.piped
            || match name.rsplit_once('.') {
                Some((_, extension)) => EXTENSIONS.contains(&extension),
                None => {
                    name.ends_with("log") || ["messages", "output", "consoletext"].contains(&name)
                }
            }
    }

    pub(super) fn text(self, kind: TextKind, text: String, extent: Option<Extent>) -> Part {
        let name = self.display_name("text");
        Part::File(TextPart {
            kind,
            name,
            path: self.path,
            description: self.description,
            extent,
            text,
        })
    }
}

/// Several remarks as one description.
pub(super) fn joined(remarks: impl IntoIterator<Item = String>) -> Option<String> {
    remarks.into_iter().reduce(|all, remark| format!("{all}; {remark}"))
}
