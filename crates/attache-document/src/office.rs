//! Word, PowerPoint and Excel files, in today's formats and in those of Office 97.
//!
//! `office_oxide` parses them. It passes over some of the ways to hide content, so the modules here
//! also look at the parts of a package themselves.

mod chart;
mod doc;
mod docx;
mod equation;
mod inline;
mod number;
mod package;
mod ppt;
mod pptx;
mod sheet;
mod slides;
mod xls;
mod xlsx;
mod xml;

use std::io::Cursor;

use attache_model::document::{Document, FileBytes, MAX_UNPACKED_BYTES, ParseError};
use office_oxide::cfb::CfbReader;
use office_oxide::doc::DocError;
use office_oxide::options::ParseOptions;
use office_oxide::ppt::PptError;
use office_oxide::xls::XlsError;
use office_oxide::{DocumentFormat, OfficeError};

use self::package::Package;
use crate::package::Shared;

/// What a section is told to lack, in the same words for every format.
mod gap {
    pub(super) const CHART: &str = "a chart could not be read";
    pub(super) const DAMAGED: &str = "a part of the file is damaged or too large, and was not read";
    pub(super) const DIAGRAM: &str = "a SmartArt diagram is given as its words alone";
    pub(super) const EMBEDDED_OBJECT: &str = "an embedded object was not opened";
    pub(super) const LINKED_PICTURE: &str =
        "a picture is a link to another file, and was not fetched";
    pub(super) const NESTING: &str = "tables or text boxes that are nested too deeply are left out";
    pub(super) const RECORDING: &str = "a video or sound is left out";
}

/// Opens a ZIP archive that has a `[Content_Types].xml`. It gives `None` if that is no Word,
/// PowerPoint or Excel file, as a NuGet package is not.
pub(crate) fn open_package(file: &FileBytes) -> Result<Option<Box<dyn Document>>, ParseError> {
    let Some(package) = Package::open(file)? else { return Ok(None) };
    let parsed = match package.format() {
        Some(DocumentFormat::Docx) => docx::read(package)?,
        Some(DocumentFormat::Pptx) => pptx::read(package)?,
        Some(DocumentFormat::Xlsx) => xlsx::read(package)?,
        _ => return Ok(None),
    };
    Ok(Some(Box::new(parsed)))
}

/// Opens a compound file, whose streams tell which program wrote it.
pub(crate) fn open_compound(file: &FileBytes) -> Result<Box<dyn Document>, ParseError> {
    const PRESENTATION: &str = "PowerPoint Document";
    let mut compound = CfbReader::new(Cursor::new(file.as_slice())).map_err(ParseError::damaged)?;
    let parsed = if compound.has_root_entry("EncryptedPackage") {
        return Err(ParseError::Encrypted);
    } else if compound.has_root_entry("WordDocument") {
        doc::read(file)?
    } else if compound.has_root_entry(PRESENTATION) {
        ppt::read(file, &compound.open_stream(PRESENTATION).map_err(ParseError::damaged)?)?
    } else if let Some(name) =
        ["Workbook", "Book"].iter().find(|name| compound.has_root_entry(name))
    {
        xls::read(file, &compound.open_stream(name).map_err(ParseError::damaged)?)?
    } else {
        return Err(refusal_of_other(&compound, file.len()));
    };
    Ok(Box::new(parsed))
}

fn refusal_of_other(compound: &CfbReader<Cursor<&[u8]>>, file_bytes: usize) -> ParseError {
    const SECTOR_BYTES: usize = 512;
    /// Windows Installer starts the name of each of its tables with this.
    const INSTALLER_TABLE: char = '\u{4840}';
    let what = if compound.has_root_entry("__properties_version1.0") {
        "an Outlook message"
    } else if compound.has_root_entry("VisioDocument") {
        "a Visio drawing"
    } else if compound.has_root_entry("Quill") {
        "a Publisher document"
    } else if compound.entries().iter().any(|entry| entry.name.starts_with(INSTALLER_TABLE)) {
        "a Windows Installer package"
    } else if compound.entries().is_empty() || !file_bytes.is_multiple_of(SECTOR_BYTES) {
        // The library reads as much of the directory as there is, and it often lies at the end.
        return ParseError::damaged("its directory is missing or incomplete");
    } else {
        "a compound file that holds no Word, PowerPoint or Excel document"
    };
    ParseError::Unsupported { what: what.to_owned() }
}

fn options() -> ParseOptions {
    let mut options = ParseOptions::default();
    options.limits.package_bytes = MAX_UNPACKED_BYTES;
    // A viewer shows one range of an embedded workbook, and the library would give all its sheets.
    options.limits.embedded_depth = 0;
    options
}

fn parse(
    file: &FileBytes,
    format: DocumentFormat,
    options: &ParseOptions,
) -> Result<office_oxide::Document, ParseError> {
    let reader = Cursor::new(Shared(file.clone()));
    office_oxide::Document::from_reader_with(reader, format, options).map_err(|error| match error {
        OfficeError::Doc(DocError::Encrypted)
        | OfficeError::Ppt(PptError::Encrypted)
        | OfficeError::Xls(XlsError::Encrypted | XlsError::EncryptionNotSupported(_)) => {
            ParseError::Encrypted
        }
        OfficeError::Doc(DocError::UnsupportedVersion(_))
        | OfficeError::Xls(XlsError::UnsupportedVersion(_)) => {
            ParseError::Unsupported { what: "a file from an early version of Office".to_owned() }
        }
        OfficeError::Panic(_) => ParseError::failed(error),
        _ => ParseError::damaged(error),
    })
}

/// The library falls back on another format when the streams of the expected one are damaged.
fn other_format() -> ParseError {
    ParseError::damaged("its parts belong to different kinds of document")
}

/// A picture's alternative text, unless it is the path or file name that Office puts there.
fn caption(description: Option<&str>) -> Option<&str> {
    const EXTENSIONS: [&str; 11] =
        ["png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "svg", "emf", "wmf"];
    description.map(str::trim).filter(|text| {
        let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_file = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        !is_file && !text.contains('\\') && !text.contains("://") && !text.starts_with('/')
    })
}
