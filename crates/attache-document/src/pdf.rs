//! PDF files, a section a page.
//!
//! A page is interpreted once, into a [`scene`] of what is drawn over what. [`visibility`] takes out
//! the glyphs that nobody could see, and only the rest are joined into [`spans`] for [`layout`].

mod annotations;
mod figure;
mod layout;
mod letters;
mod objects;
mod outline;
mod picture;
mod recorder;
mod redactions;
mod scene;
mod spans;
mod strikes;
mod visibility;

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};

use attache_model::document::{
    Closeup, Document, DocumentKind, Figure, FigureId, FileBytes, Overview, ParseError, Section,
};
use hayro::hayro_interpret::InterpreterCache;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use rayon::prelude::*;

use self::annotations::Annotations;
use self::objects::Layers;
use self::picture::Picture;

/// Few enough that the caller can show progress.
const MAX_PAGES_PER_READ: usize = 64;
/// How far from its end a whole file has its end marker.
const TRAILER_BYTES: usize = 2048;

pub(crate) fn open(file: FileBytes) -> Result<Box<dyn Document>, ParseError> {
    let is_cut = !has_end_marker(&file);
    let pdf = Pdf::new(file).map_err(|error| match error {
        LoadPdfError::Decryption(_) => ParseError::Encrypted,
        LoadPdfError::Invalid => ParseError::damaged("its pages cannot be found"),
    })?;
    let pages = pdf.pages();
    if pages.is_empty() || is_cut && pages.iter().all(|page| page.page_stream().is_none()) {
        return Err(ParseError::damaged("none of its pages can be read"));
    }
    let layers = Layers::of(&pdf);
    Ok(Box::new(PdfDocument { pdf, layers, is_cut }))
}

fn has_end_marker(file: &[u8]) -> bool {
    let padding = file.iter().rev().take_while(|&&byte| byte == 0).count();
    let mut from_end = file[..file.len() - padding].windows(5).rev().take(TRAILER_BYTES);
    from_end.any(|window| window == b"%%EOF")
}

struct PdfDocument {
    pdf: Pdf,
    layers: Layers,
    is_cut: bool,
}

impl PdfDocument {
    fn page(&self, number: usize) -> Result<&Page<'_>, ParseError> {
        let page = number.checked_sub(1).and_then(|index| self.pdf.pages().get(index));
        page.ok_or_else(|| ParseError::failed(format!("it has no page {number}")))
    }

    fn wipe_hidden_text<'a>(
        &self,
        page: &'a Page<'a>,
        annotations: &Annotations<'_>,
        picture: &mut Picture,
    ) {
        let scene = recorder::record(page, &InterpreterCache::new(), &self.layers, annotations);
        let sight = visibility::judge(&scene, || picture::render(page, annotations));
        visibility::wipe_traces(&scene, &sight, picture);
    }

    fn section<'a>(&self, page: &'a Page<'a>, cache: &InterpreterCache<'a>) -> Section {
        let annotations = Annotations::of(page, &self.layers);
        let scene = recorder::record(page, cache, &self.layers, &annotations);
        let sight = visibility::judge(&scene, || picture::render(page, &annotations));
        let spans = spans::join(&scene, &redactions::marked(&scene, &sight));
        let layout = layout::arrange(&spans, &scene);
        let notes = annotations.notes(&scene, &sight);

        let mut hidden = sight.hidden.clone();
        hidden.extend(&notes.hidden);
        let mut gaps = scene.gaps(&sight.shown);
        if !annotations.blanks.is_empty() {
            gaps.push(
                "the page's picture is blank where a hidden annotation overlaps another".to_owned(),
            );
        }
        if self.is_cut {
            gaps.push("the file is cut short, so pages or parts of them may be missing".to_owned());
        } else if page.raw().contains_key("Contents") && page.page_stream().is_none() {
            gaps.push("the page's contents are damaged".to_owned());
        }
        let is_needed = layout.is_in_doubt || figure::is_needed(&scene, &sight.shown, &spans);
        Section {
            text: [layout.markdown.trim(), &notes.markdown].join("\n\n").trim().to_owned(),
            figures: vec![Figure { after_lines: 0, caption: None, is_needed }],
            hidden,
            gaps,
            ..Section::default()
        }
    }
}

impl Document for PdfDocument {
    fn overview(&self) -> Overview {
        Overview {
            outline: outline::of(&self.pdf),
            ..Overview::new(DocumentKind::Pdf, self.pdf.pages().len())
        }
    }

    fn read(
        &mut self,
        numbers: RangeInclusive<usize>,
        enough_bytes: usize,
    ) -> Result<Vec<Section>, ParseError> {
        let pages = numbers.take(MAX_PAGES_PER_READ).map(|number| self.page(number));
        let pages = pages.collect::<Result<Vec<_>, _>>()?;
        let next = AtomicUsize::new(0);
        let bytes = AtomicUsize::new(0);
        // Each thread takes the next page in turn, so they load fonts once and leave no page out.
        let work = || {
            let cache = InterpreterCache::new();
            let mut sections = Vec::new();
            while bytes.load(Ordering::Relaxed) < enough_bytes.max(1) {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(page) = pages.get(index) else { break };
                let section = self.section(page, &cache);
                bytes.fetch_add(section.text.len(), Ordering::Relaxed);
                sections.push((index, section));
            }
            sections
        };
        let mut sections = match pages.len() {
            1 => work(),
            _ => rayon::broadcast(|_| work()).into_iter().flatten().collect(),
        };
        sections.sort_by_key(|&(index, _)| index);
        Ok(sections.into_iter().map(|(_, section)| section).collect())
    }

    fn draw(&mut self, figures: &[FigureId]) -> Vec<Result<Vec<u8>, ParseError>> {
        let draw = |figure: &FigureId| {
            let page = self.page(figure.section)?;
            let annotations = Annotations::of(page, &self.layers);
            let mut picture = picture::render(page, &annotations);
            self.wipe_hidden_text(page, &annotations, &mut picture);
            picture.encode()
        };
        figures.par_iter().map(draw).collect()
    }

    fn draw_closer(&mut self, closeup: Closeup) -> Result<Option<Vec<u8>>, ParseError> {
        let page = self.page(closeup.figure.section)?;
        let annotations = Annotations::of(page, &self.layers);
        let mut picture = picture::render_closer(page, &annotations, closeup);
        self.wipe_hidden_text(page, &annotations, &mut picture);
        picture.encode().map(Some)
    }
}
