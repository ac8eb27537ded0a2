//! A ZIP file: an Office, OpenDocument or EPUB package, or else a plain archive.

use attache_model::document::{Document, DocumentKind, FileBytes, ParseError};

use crate::container::{self, Container};
use crate::markdown::Markdown;
use crate::package::{Entry, Package};
use crate::parsed::Parsed;
use crate::{epub, office, opendocument};

pub(crate) fn open(file: FileBytes) -> Result<Box<dyn Document>, ParseError> {
    let mut package = Package::open(file.clone())?;
    if package.find_text("[Content_Types].xml")?.is_some_and(|types| names_office_part(&types))
        && let Some(document) = office::open_package(&file)?
    {
        return Ok(document);
    }
    let media_type = package.find_text("mimetype")?.unwrap_or_default();
    let media_type = media_type.trim();
    if media_type == "application/epub+zip" {
        return Ok(Box::new(epub::open(package)?));
    }
    match media_type.strip_prefix("application/vnd.oasis.opendocument.") {
        Some(subtype) => Ok(Box::new(opendocument::open(package, subtype)?)),
        None => Ok(list(package)),
    }
}

/// NuGet packages and editor extensions have content types too, and are plain archives.
fn names_office_part(content_types: &str) -> bool {
    const PROGRAMS: [&str; 6] = [
        "wordprocessingml",
        "spreadsheetml",
        "presentationml",
        "ms-word",
        "ms-excel",
        "ms-powerpoint",
    ];
    content_types.split(['"', '\'']).any(|value| {
        value.contains(".main") && PROGRAMS.iter().any(|program| value.contains(program))
    })
}

fn list(mut package: Package) -> Box<dyn Document> {
    let files: Vec<Entry> = package.files().filter(|file| !is_litter(&file.name)).collect();
    let members = container::members(files.iter().map(|file| (file.name.as_str(), file.bytes)));

    let mut markdown = Markdown::default();
    if members.is_empty() {
        markdown.paragraph("The archive holds no files.");
    }
    for (member, file) in members.iter().zip(&files) {
        let lock = if file.is_encrypted { ", needs a password" } else { "" };
        markdown.list_item(0, "-", &format!("{} ({} bytes{lock})", member.path, member.bytes));
    }
    let mut parsed = Parsed::new(DocumentKind::Zip, vec![markdown.finish()]);
    parsed.overview.members = members;
    Box::new(Container { parsed, unpack: move |index: usize| package.unpack(files[index].index) })
}

/// What the Finder adds to an archive, and does not show.
fn is_litter(path: &str) -> bool {
    path.split('/').any(|segment| matches!(segment, "__MACOSX" | ".DS_Store"))
}
