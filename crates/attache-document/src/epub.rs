//! EPUB books: their chapters in reading order, as one section.

use std::collections::{HashMap, HashSet};

use attache_model::document::{DocumentKind, ParseError};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::html::Page;
use crate::markdown::Markdown;
use crate::package::Package;
use crate::parsed::Parsed;
use crate::xml::{self, ByName};

pub(crate) fn open(mut package: Package) -> Result<Parsed, ParseError> {
    let chapters = chapters(&mut package)?;
    let encrypted = encrypted_paths(&mut package)?;
    if chapters.iter().any(|chapter| encrypted.contains(&path_of(chapter))) {
        return Err(ParseError::Unsupported { what: "a book locked with DRM".to_owned() });
    }
    let mut markdown = Markdown::default();
    for chapter in &chapters {
        let Some(xhtml) = package.find_text(&path_of(chapter))? else {
            markdown.gap("a chapter is missing from the file");
            continue;
        };
        let mut resources =
            |address: &str| package.find(&path_of(&resolve(chapter, address)?)).ok().flatten();
        Page::from_xhtml(&xhtml).write(&mut resources, &mut markdown)?;
    }
    Ok(Parsed::new(DocumentKind::Epub, vec![markdown.finish()]))
}

fn chapters(package: &mut Package) -> Result<Vec<Url>, ParseError> {
    let container = package.text("META-INF/container.xml")?;
    let container = xml::parse(&container)?;
    let book = container.root().all("rootfile").find_map(|file| from_root(file.get("full-path")?));
    let book = book.ok_or_else(|| ParseError::damaged("it names no book"))?;

    let description = package.text(&path_of(&book))?;
    let description = xml::parse(&description)?;
    let items = description.root().all("item");
    let addresses: HashMap<_, _> =
        items.filter_map(|item| Some((item.get("id")?, item.get("href")?))).collect();
    let spine = description.root().all("itemref");
    let mut seen = HashSet::new();
    let chapters: Vec<_> = spine
        .filter_map(|entry| resolve(&book, addresses.get(entry.get("idref")?)?))
        .filter(|chapter| seen.insert(path_of(chapter)))
        .collect();
    if chapters.is_empty() {
        return Err(ParseError::damaged("it names no chapters"));
    }
    Ok(chapters)
}

/// A book without DRM may still scramble its fonts.
fn encrypted_paths(package: &mut Package) -> Result<HashSet<String>, ParseError> {
    let Some(list) = package.find_text("META-INF/encryption.xml")? else {
        return Ok(HashSet::new());
    };
    let list = xml::parse(&list)?;
    let files = list.root().all("CipherReference").filter_map(|file| from_root(file.get("URI")?));
    Ok(files.map(|file| path_of(&file)).collect())
}

fn from_root(address: &str) -> Option<Url> {
    resolve(&Url::parse("book:/").ok()?, address)
}

/// Where an address leads, if that is inside the book.
fn resolve(base: &Url, address: &str) -> Option<Url> {
    base.join(address).ok().filter(|target| target.scheme() == base.scheme() && !target.has_host())
}

fn path_of(file: &Url) -> String {
    percent_decode_str(file.path().trim_start_matches('/')).decode_utf8_lossy().into_owned()
}
