//! A document's sections, read when they are first needed and remembered by digest.

use std::collections::BTreeMap;
use std::sync::Arc;

use attache_model::document::{
    Closeup, Document, DocumentKind, FigureId, FileBytes, Interrupt, Overview, ParseError, Parser,
    Section, Signature,
};
use attache_model::{AttachmentId, DisplayName, Span, Unit};
use attache_store::ObjectStore;
use serde::{Deserialize, Serialize};

use crate::error::AdmitErrorKind;
use crate::progress::{OnProgress, Progress};
use crate::secrets::{Masked, Masker};

/// Cached sections are good only for the version that read them.
const CACHE_RECIPE: &str = concat!("sections ", env!("CARGO_PKG_VERSION"));

/// Reads the sections of one document. Their secrets are masked before anything else sees them.
pub(crate) struct Extraction {
    known: Known,
    opener: Option<Opener>,
    watch: Watch,
    cache: Option<Cache>,
}

/// The file behind an extraction.
pub(crate) struct Original {
    pub parser: Arc<dyn Parser>,
    pub signature: Signature,
    /// Called only if the cache lacks something.
    pub load: Box<dyn Fn() -> Result<FileBytes, AdmitErrorKind>>,
}

/// Who is watching the work, and whether they may see secrets.
pub(crate) struct Watch {
    pub name: DisplayName,
    pub masks_secrets: bool,
    pub interrupt: Interrupt,
    pub on_progress: OnProgress,
}

/// What has been read so far. Whole, this is the text that an export holds.
#[derive(Serialize, Deserialize)]
struct Known {
    overview: Overview,
    sections: BTreeMap<usize, KnownSection>,
}

/// A section, and where its secrets were.
#[derive(Serialize, Deserialize)]
pub(crate) struct KnownSection {
    pub content: Section,
    pub masked: Masked,
}

struct Opener {
    original: Original,
    document: Option<Box<dyn Document>>,
}

struct Cache {
    store: Arc<dyn ObjectStore>,
    id: AttachmentId,
    recipe: String,
    is_stale: bool,
}

impl Opener {
    fn document(&mut self, watch: &Watch) -> Result<&mut dyn Document, AdmitErrorKind> {
        let Original { parser, signature, load } = &self.original;
        let document = match self.document.take() {
            Some(document) => document,
            None => parser.open(load()?, *signature, watch.interrupt.clone())?,
        };
        Ok(self.document.insert(document).as_mut())
    }
}

impl Extraction {
    /// Starts from what `cache` holds under that digest, or else opens the file.
    pub(crate) fn open(
        original: Original,
        watch: Watch,
        cache: Option<(Arc<dyn ObjectStore>, AttachmentId)>,
    ) -> Result<Self, AdmitErrorKind> {
        let recipe = format!("{CACHE_RECIPE}, masked: {}", watch.masks_secrets);
        let cache = cache.map(|(store, id)| Cache { store, id, recipe, is_stale: false });
        let cached = cache.as_ref().and_then(|cache| cache.store.derived(cache.id, &cache.recipe));
        let mut opener = Opener { original, document: None };
        let known = match cached.and_then(|json| serde_json::from_slice(&json).ok()) {
            Some(known) => known,
            None => {
                let mut overview = opener.document(&watch)?.overview();
                if watch.masks_secrets {
                    overview.outline.iter_mut().for_each(|heading| mask(&mut heading.title));
                }
                Known { overview, sections: BTreeMap::new() }
            }
        };
        Ok(Self { known, opener: Some(opener), watch, cache })
    }

    /// Takes up what [`Self::into_json`] wrote, for a document whose file is gone.
    pub(crate) fn from_json(json: &[u8], watch: Watch) -> Result<Self, AdmitErrorKind> {
        let known = serde_json::from_slice(json).map_err(ParseError::damaged)?;
        Ok(Self { known, opener: None, watch, cache: None })
    }

    /// All the text within `reach`, and nothing of the rest.
    pub(crate) fn into_json(mut self, reach: Option<Span>) -> Result<Vec<u8>, AdmitErrorKind> {
        let numbers = super::sections_of(self.overview(), None, reach)?;
        for number in numbers.clone() {
            self.section(number, *numbers.end(), usize::MAX)?;
        }
        self.save();
        let Known { overview, sections } = &mut self.known;
        sections.retain(|number, _| numbers.contains(number));
        if let Some(reach) = reach {
            overview.outline.retain(|heading| reach.contains(heading.at));
            overview.members.clear();
            if overview.kind.unit() == Unit::Lines {
                sections.values_mut().for_each(|known| blank_outside(known, reach));
            }
        }
        Ok(serde_json::to_vec(&self.known).map_err(ParseError::failed)?)
    }

    pub(crate) fn name(&self) -> &DisplayName {
        &self.watch.name
    }

    pub(crate) fn overview(&self) -> &Overview {
        &self.known.overview
    }

    pub(crate) fn kind(&self) -> DocumentKind {
        self.known.overview.kind
    }

    /// Section `number`. If it has to be read, so are those up to `last` until there are
    /// `enough_bytes`, since a parser reads neighbours together faster than apart.
    pub(crate) fn section(
        &mut self,
        number: usize,
        last: usize,
        enough_bytes: usize,
    ) -> Result<&KnownSection, AdmitErrorKind> {
        if !self.known.sections.contains_key(&number) {
            let next_known = self.known.sections.range(number..).next();
            let last = next_known.map_or(last, |(known, _)| last.min(known - 1));
            self.read(number, last, enough_bytes)?;
        }
        self.known(number).ok_or_else(|| ParseError::failed("the parser gave no text").into())
    }

    /// Section `number`, if it has been read.
    pub(crate) fn known(&self, number: usize) -> Option<&KnownSection> {
        self.known.sections.get(&number)
    }

    /// One image file for each of `figures`, or why there is none.
    pub(crate) fn draw(
        &mut self,
        figures: &[FigureId],
    ) -> Result<Vec<Result<Vec<u8>, ParseError>>, AdmitErrorKind> {
        Ok(self.document()?.draw(figures))
    }

    /// An image file of a part of a figure, if that can be drawn afresh.
    pub(crate) fn draw_closer(
        &mut self,
        closeup: Closeup,
    ) -> Result<Option<Vec<u8>>, AdmitErrorKind> {
        Ok(self.document()?.draw_closer(closeup)?)
    }

    /// The contents of the member at this index in the overview.
    pub(crate) fn member(&mut self, index: usize) -> Result<Vec<u8>, AdmitErrorKind> {
        Ok(self.document()?.member(index)?)
    }

    fn document(&mut self) -> Result<&mut dyn Document, AdmitErrorKind> {
        if (self.watch.interrupt)() {
            return Err(ParseError::Interrupted.into());
        }
        self.opener.as_mut().ok_or(AdmitErrorKind::OriginalNotKept)?.document(&self.watch)
    }

    fn read(&mut self, first: usize, last: usize, enough: usize) -> Result<(), AdmitErrorKind> {
        let sections = self.document()?.read(first..=last, enough)?;
        for (number, mut content) in (first..=last).zip(sections) {
            let masked = if self.watch.masks_secrets {
                mask_section(&mut content)
            } else {
                Masked::default()
            };
            self.known.sections.insert(number, KnownSection { content, masked });
        }
        self.cache.iter_mut().for_each(|cache| cache.is_stale = true);
        (self.watch.on_progress)(Progress {
            name: &self.watch.name,
            done: self.known.sections.len() as u64,
            total: Some(self.overview().sections as u64),
            unit: self.kind().unit(),
        });
        Ok(())
    }

    fn save(&mut self) {
        if let Some(cache) = self.cache.as_mut().filter(|cache| cache.is_stale)
            && let Ok(json) = serde_json::to_vec(&self.known)
        {
            cache.store.cache_derived(cache.id, &cache.recipe, &json);
            cache.is_stale = false;
        }
    }
}

/// What was read before an error or an interruption need not be read again.
impl Drop for Extraction {
    fn drop(&mut self) {
        self.save();
    }
}

fn mask_section(section: &mut Section) -> Masked {
    let captions = section.figures.iter_mut().filter_map(|figure| figure.caption.as_mut());
    section.title.iter_mut().chain(captions).for_each(mask);
    let mut masker = Masker::default();
    section.text = masker.mask(&section.text, 1).into_owned();
    masker.finish()
}

fn mask(words: &mut String) {
    *words = Masker::default().mask(words, 1).into_owned();
}

/// The lines outside `reach` stay as empty ones, so that the rest keep their numbers.
fn blank_outside(KnownSection { content, .. }: &mut KnownSection, reach: Span) {
    let lines = (1..).zip(content.text.split_inclusive('\n'));
    content.text =
        lines.map(|(number, line)| if reach.contains(number) { line } else { "\n" }).collect();
    content.figures.retain(|figure| reach.contains(figure.after_lines + 1));
}
