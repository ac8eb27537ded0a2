//! The kinds of document.

use serde::{Deserialize, Serialize};

use crate::remedy::Unit;

/// What a document is. It displays as people name it, such as `Word document`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the display forms document the variants")]
pub enum DocumentKind {
    #[strum(to_string = "PDF")]
    Pdf,
    #[strum(to_string = "Word document")]
    Docx,
    #[strum(to_string = "Word 97 document")]
    Doc,
    #[strum(to_string = "OpenDocument text")]
    Odt,
    #[strum(to_string = "RTF document")]
    Rtf,
    #[strum(to_string = "EPUB book")]
    Epub,
    #[strum(to_string = "PowerPoint presentation")]
    Pptx,
    #[strum(to_string = "PowerPoint 97 presentation")]
    Ppt,
    #[strum(to_string = "OpenDocument presentation")]
    Odp,
    #[strum(to_string = "Excel workbook")]
    Xlsx,
    #[strum(to_string = "Excel 97 workbook")]
    Xls,
    #[strum(to_string = "OpenDocument spreadsheet")]
    Ods,
    #[strum(to_string = "notebook")]
    Notebook,
    #[strum(to_string = "mail")]
    Mail,
    #[strum(to_string = "ZIP archive")]
    Zip,
    #[strum(to_string = "TIFF image")]
    Tiff,
    /// A parser decodes it, and admission makes an image of it.
    #[strum(to_string = "HEIC image")]
    Heic,
    /// A video or an animation. Its view is frames, and it needs no parser.
    #[strum(to_string = "recording")]
    Recording,
    /// Plain text that is too long for a prompt. It needs no parser.
    #[strum(to_string = "text")]
    Text,
}

impl DocumentKind {
    /// What a range of it counts. [`Unit::Lines`] means that it flows as a single section.
    pub fn unit(self) -> Unit {
        match self {
            Self::Pdf | Self::Tiff | Self::Heic => Unit::Pages,
            Self::Pptx | Self::Ppt | Self::Odp => Unit::Slides,
            Self::Xlsx | Self::Xls | Self::Ods => Unit::Sheets,
            Self::Notebook => Unit::Cells,
            Self::Docx
            | Self::Doc
            | Self::Odt
            | Self::Rtf
            | Self::Epub
            | Self::Mail
            | Self::Zip
            | Self::Recording
            | Self::Text => Unit::Lines,
        }
    }
}
