//! The parts of a DOCX, PPTX or XLSX file, and the links between them.

use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;
use std::sync::Arc;

use attache_model::document::{FileBytes, ParseError};
use office_oxide::DocumentFormat;
use office_oxide::core::opc::{OpcReader, PartName};
use office_oxide::core::relationships::{Relationships, TargetMode};
use office_oxide::core::theme::Theme;
use zip::ZipArchive;
use zip::result::ZipResult;

use crate::package::repack;
use crate::picture::Picture;

pub(super) struct Package<'a> {
    file: &'a FileBytes,
    reader: OpcReader<Cursor<&'a [u8]>>,
    /// The document, presentation or workbook itself.
    pub(super) main: PartName,
    links: HashMap<PartName, Rc<Relationships>>,
    pictures: HashMap<PartName, Picture>,
    replaced: HashMap<PartName, String>,
}

impl<'a> Package<'a> {
    /// Gives `None` for a package that names no main part.
    pub(super) fn open(file: &'a FileBytes) -> Result<Option<Self>, ParseError> {
        let reader = OpcReader::new(Cursor::new(file.as_slice())).map_err(ParseError::damaged)?;
        let Ok(main) = reader.main_document_part() else { return Ok(None) };
        Ok(Some(Self {
            file,
            reader,
            main,
            links: HashMap::new(),
            pictures: HashMap::new(),
            replaced: HashMap::new(),
        }))
    }

    pub(super) fn format(&self) -> Option<DocumentFormat> {
        let content_type = self.reader.content_types().resolve(&self.main).unwrap_or_default();
        let says = |words: [&str; 2], folder: &str| {
            words.iter().any(|word| content_type.contains(word)) || self.main.directory() == folder
        };
        if says(["wordprocessingml", "ms-word"], "/word/") {
            Some(DocumentFormat::Docx)
        } else if says(["presentationml", "ms-powerpoint"], "/ppt/") {
            Some(DocumentFormat::Pptx)
        } else if says(["spreadsheetml", "ms-excel"], "/xl/") {
            Some(DocumentFormat::Xlsx)
        } else {
            None
        }
    }

    pub(super) fn bytes(&mut self, part: &PartName) -> Result<Vec<u8>, ParseError> {
        self.reader.read_part(part).map_err(ParseError::damaged)
    }

    /// A picture that is placed many times is unpacked once.
    pub(super) fn picture(&mut self, part: &PartName) -> Result<Picture, ParseError> {
        if let Some(picture) = self.pictures.get(part) {
            return Ok(picture.clone());
        }
        let picture = Picture::from(self.bytes(part)?);
        self.pictures.insert(part.clone(), picture.clone());
        Ok(picture)
    }

    pub(super) fn xml(&mut self, part: &PartName) -> Result<String, ParseError> {
        let mut xml = String::from_utf8(self.bytes(part)?).map_err(ParseError::damaged)?;
        // The XML reader counts its positions from after a byte-order mark.
        if xml.starts_with('\u{feff}') {
            xml.remove(0);
        }
        Ok(xml)
    }

    /// The part that `from` calls `id`, unless that lies outside the file.
    pub(super) fn target(&mut self, from: &PartName, id: &str) -> Option<PartName> {
        let links = self.links(from);
        let link = links.get_by_id(id).filter(|link| link.target_mode == TargetMode::Internal)?;
        from.resolve_relative(&link.target).ok()
    }

    /// The parts that `from` links to as `kind`, which is the last word of a relationship's type.
    pub(super) fn related(&mut self, from: &PartName, kind: &str) -> Vec<PartName> {
        let links = self.links(from);
        let of_kind =
            links.all().iter().filter(|link| link.rel_type.rsplit('/').next() == Some(kind));
        let mut parts: Vec<_> = of_kind.filter_map(|link| self.target(from, &link.id)).collect();
        parts.retain(|part| self.reader.has_part(part));
        parts
    }

    /// The source of the one part that `from` links to as `kind`, if it can be read.
    pub(super) fn related_xml(&mut self, from: &PartName, kind: &str) -> Option<String> {
        let part = self.related(from, kind).pop()?;
        self.xml(&part).ok()
    }

    pub(super) fn theme(&mut self, of: &PartName) -> Option<Theme> {
        let source = self.related_xml(of, "theme")?;
        // The library panics on a colour that is not ASCII.
        std::panic::catch_unwind(|| Theme::parse(source.as_bytes()).ok()).ok()?
    }

    /// Has [`Self::parse`] see `xml` in place of `part`.
    pub(super) fn replace(&mut self, part: &PartName, xml: String) {
        self.replaced.insert(part.clone(), xml);
    }

    pub(super) fn parse(
        &mut self,
        format: DocumentFormat,
    ) -> Result<office_oxide::Document, ParseError> {
        let file = if self.replaced.is_empty() {
            self.file.clone()
        } else {
            Arc::new(self.repack().map_err(ParseError::damaged)?)
        };
        super::parse(&file, format, &super::options())
    }

    fn repack(&mut self) -> ZipResult<Vec<u8>> {
        let replaced = std::mem::take(&mut self.replaced);
        let mut original = ZipArchive::new(Cursor::new(self.file.as_slice()))?;
        let is_replaced = |name: &str| {
            let part = PartName::new(&format!("/{}", name.replace('\\', "/")));
            part.is_ok_and(|part| replaced.contains_key(&part))
        };
        let parts = replaced
            .iter()
            .map(|(part, xml)| (part.as_str().trim_start_matches('/'), xml.as_bytes()));
        repack(&mut original, is_replaced, parts)
    }

    fn links(&mut self, from: &PartName) -> Rc<Relationships> {
        let read =
            || self.reader.read_rels_for(from).unwrap_or_else(|_| Relationships::empty()).into();
        Rc::clone(self.links.entry(from.clone()).or_insert_with(read))
    }
}
