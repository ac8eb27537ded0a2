//! Joins a page's glyphs into words and lines.

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::util::RectExt;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Point, Rect};
use unicode_normalization::UnicodeNormalization;

/// Glyphs are measured in thousandths of their size.
const EM: f64 = 1000.0;
const WORD_GAP: f64 = 0.15 * EM;
const LINE_GAP: f64 = 0.6 * EM;

pub(crate) fn of(page: &Page<'_>) -> String {
    let cache = InterpreterCache::new();
    let visible = page.intersected_crop_box().to_kurbo();
    let mut reader = Reader { visible, ..Reader::default() };
    let mut context = Context::new(
        Affine::IDENTITY,
        visible,
        &cache,
        page.xref(),
        InterpreterSettings::default(),
    );
    interpret_page(page, &mut context, &mut reader);
    reader.text
}

#[derive(Default)]
struct Reader {
    text: String,
    /// What was cropped away is not sent.
    visible: Rect,
    /// Where the last run began. Outlined text is drawn twice.
    last_run: Option<Affine>,
    /// Where the last glyph ended, on the page.
    pen: Option<Point>,
}

impl Reader {
    fn add(&mut self, glyph: &Glyph<'_>, to_page: Affine) {
        if !self.visible.contains(to_page * Point::new(EM / 4.0, EM / 4.0)) {
            return;
        }
        let advance = match glyph {
            Glyph::Outline(outline) => outline.advance_width().map(f64::from),
            Glyph::Type3(_) => None,
        };
        let pen = self.pen.replace(to_page * Point::new(advance.unwrap_or(0.7 * EM), 0.0));
        match pen.map(|pen| to_page.inverse() * pen) {
            Some(pen) if pen.y.abs() > LINE_GAP => self.text.push('\n'),
            Some(pen) if !(-WORD_GAP..EM).contains(&pen.x) && !self.text.ends_with(' ') => {
                self.text.push(' ')
            }
            _ => {}
        }
        let letters = match glyph.as_unicode() {
            Some(BfString::Char(letter)) => letter.to_string(),
            Some(BfString::String(letters)) => letters,
            None => return,
        };
        for letter in letters.chars().filter(|letter| !letter.is_control()) {
            match letter {
                // A ligature would hide its word from a search.
                '\u{fb00}'..='\u{fb06}' => self.text.extend(letter.nfkc()),
                ' ' if self.text.ends_with(' ') => {}
                _ => self.text.push(letter),
            }
        }
    }
}

impl Device<'_> for Reader {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        let start = run.glyphs().first().map(|glyph| props.transform * glyph.transform());
        if std::mem::replace(&mut self.last_run, start) != start {
            run.glyphs()
                .iter()
                .for_each(|glyph| self.add(glyph, props.transform * glyph.transform()));
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}
