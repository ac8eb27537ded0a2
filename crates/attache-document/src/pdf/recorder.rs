//! Interprets a page into a [`Scene`].

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro::hayro_interpret::font::{self, GlyphRun, OutlineGlyph};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::pattern::Pattern;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, InterpreterWarning, LumaData, Paint, RenderContent,
    SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{self, Affine, BezPath, Line, PathSeg, Rect, Shape, Stroke, StrokeOpts};

use super::annotations::Annotations;
use super::objects::Layers;
use super::scene::{Blend, Font, Glyph, Ink, Mark, Mask, Region, Scene};
use super::strikes;

/// Glyphs are measured in thousandths of their size.
const EM: f64 = 1000.0;
/// In points. A thinner stroke is a rule, and hides nothing.
const BROAD_STROKE: f64 = 2.5;
/// In points, how far a line may stray and still be level, or a curve's outline from the truth.
const TOLERANCE: f64 = 0.3;
/// In points, the side of what may be a tick box or a radio button.
const SMALL_SQUARE: Range<f64> = 6.0..20.0;

pub(super) fn record<'a>(
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    layers: &Layers,
    annotations: &Annotations<'_>,
) -> Scene {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let mut recorder = Recorder {
        scene: Scene { page: bounds, ..Scene::default() },
        layers,
        clip: Region::new(bounds),
        outer_clips: Vec::new(),
        groups: Vec::new(),
        font_indices: HashMap::new(),
        lone_lines: Vec::new(),
    };
    let has_unreadable_font = Arc::new(AtomicBool::new(false));
    let mut first_annotation_mark = 0;
    for render_content in [RenderContent::PAGE, RenderContent::ANNOTATIONS] {
        let flag = has_unreadable_font.clone();
        let warning_sink = Arc::new(move |warning| {
            flag.fetch_or(
                matches!(warning, InterpreterWarning::UnsupportedFont),
                Ordering::Relaxed,
            );
        });
        let settings = InterpreterSettings { warning_sink, render_content, ..Default::default() };
        let to_page = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(to_page, bounds, cache, page.xref(), settings);
        recorder.scene.first_annotation_glyph = recorder.scene.glyphs.len();
        first_annotation_mark = recorder.scene.marks.len();
        interpret_page(page, &mut context, &mut recorder);
    }

    let mut scene = recorder.scene;
    scene.has_unreadable_font = has_unreadable_font.load(Ordering::Relaxed);
    // An annotation that is off covers nothing. Beside another, a mark may belong to either.
    for mark in &mut scene.marks[first_annotation_mark..] {
        let bounds = mark.region.bounds;
        if annotations.switched_off.iter().any(|area| area.contains(bounds.center()))
            && !annotations.blanks.iter().any(|blank| blank.overlaps(bounds))
        {
            mark.ink.alpha = 0.0;
        }
    }
    for &(area, colour) in &annotations.covers {
        let ink = Ink { colour: Some(colour), alpha: 1.0, blend: Blend::Normal };
        scene.marks.push(Mark { region: Region::new(area), ink, is_image: false, mask: None });
    }
    for glyph in &mut scene.glyphs[scene.first_annotation_glyph..] {
        if annotations.switched_off.iter().any(|area| area.contains(glyph.centre())) {
            glyph.ink.alpha = 0.0;
        }
    }
    strikes::mark(&mut scene.glyphs, annotations.strikes().chain(recorder.lone_lines));
    scene
}

struct Recorder<'l> {
    scene: Scene,
    layers: &'l Layers,
    clip: Region,
    outer_clips: Vec<Region>,
    /// The opacity and blending of each open transparency group.
    groups: Vec<(f32, Blend)>,
    font_indices: HashMap<Option<u128>, usize>,
    /// The level lines in view that are no part of a frame or a grid, and so may strike words out.
    lone_lines: Vec<Line>,
}

impl Recorder<'_> {
    fn in_groups(&self, ink: Ink) -> Ink {
        self.groups.iter().fold(ink, |ink, &(alpha, blend)| Ink {
            alpha: ink.alpha * alpha,
            blend: ink.blend.max(blend),
            ..ink
        })
    }

    fn ink(&self, props: &DrawProps<'_>) -> Ink {
        let blend = blend_of(props.blend_mode, props.soft_mask.as_ref());
        self.in_groups(match &props.paint {
            Paint::Color(colour) => {
                let [red, green, blue, alpha] = colour.to_rgba().components();
                Ink { colour: Some([red, green, blue]), alpha, blend }
            }
            Paint::Pattern(pattern) => match &**pattern {
                Pattern::Shading(shading) => Ink { colour: None, alpha: shading.opacity, blend },
                // Tiles may have gaps.
                Pattern::Tiling(_) => Ink { colour: None, alpha: 1.0, blend: Blend::Other },
            },
        })
    }

    fn add_mark(&mut self, region: Region, ink: Ink) {
        if !region.bounds.is_zero_area() && ink.alpha > 0.0 {
            self.scene.marks.push(Mark { region, ink, is_image: false, mask: None });
        }
    }

    /// Notes a path as part of a table's grid or of a drawing.
    fn add_linework(&mut self, path: &BezPath, is_filled: bool) {
        let is_straight = |segment| match segment {
            PathSeg::Line(line) => line.bounding_box().size().min_side() < TOLERANCE,
            _ => false,
        };
        let bounds = path.control_box();
        if !bounds.overlaps(self.clip.bounds) {
            return;
        }
        let size = bounds.size();
        if SMALL_SQUARE.contains(&size.max_side()) && size.min_side() > 0.85 * size.max_side() {
            self.scene.small_squares.push(bounds);
        }
        if !path.segments().all(is_straight) {
            self.scene.drawings.push(bounds.intersect(self.clip.bounds));
        } else if is_filled && path.segments().count() <= 5 {
            self.add_rule_if_thin(bounds);
        } else {
            let lines = || path.segments().filter_map(|segment| segment.as_line());
            self.scene.rules.extend(lines());
            if lines().all(|line| line.bounding_box().height() < BROAD_STROKE) {
                lines().for_each(|line| self.add_lone_line(line));
            }
        }
    }

    fn add_lone_line(&mut self, line: Line) {
        if self.clip.contains(line.midpoint()) {
            self.lone_lines.push(line);
        }
    }

    /// Many programs draw a rule as a thin box.
    fn add_rule_if_thin(&mut self, area: Rect) {
        let centre = area.center();
        if area.height() < BROAD_STROKE.min(area.width()) {
            let line = Line::new((area.x0, centre.y), (area.x1, centre.y));
            self.scene.rules.push(line);
            self.add_lone_line(line);
        } else if area.width() < BROAD_STROKE {
            self.scene.rules.push(Line::new((centre.x, area.y0), (centre.x, area.y1)));
        }
    }

    fn font_index(&mut self, glyph: &font::Glyph<'_>) -> usize {
        let outline = match glyph {
            font::Glyph::Outline(outline) => Some(outline),
            font::Glyph::Type3(_) => None,
        };
        let key = outline.map(|outline| outline.identifier().font_key());
        *self.font_indices.entry(key).or_insert_with(|| {
            let name = outline.and_then(OutlineGlyph::font_data).and_then(|it| it.postscript_name);
            self.scene.fonts.push(Font { is_bold: name.is_some_and(|name| is_bold(&name)) });
            self.scene.fonts.len() - 1
        })
    }

    /// Text that is filled and then outlined comes twice. This gives the first of the two.
    fn last_run_if_same(&mut self, glyphs: &[Glyph]) -> Option<&mut [Glyph]> {
        let start = self.scene.glyphs.len().checked_sub(glyphs.len())?;
        let last = &mut self.scene.glyphs[start..];
        let is_same =
            |(old, new): (&Glyph, &Glyph)| old.to_page == new.to_page && old.letters == new.letters;
        last.iter().zip(glyphs).all(is_same).then_some(last)
    }
}

impl<'a> Device<'a> for Recorder<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        if is_cipher(run) {
            self.scene.has_lost_font = true;
            return;
        }
        let font = self.font_index(first);
        let mut ink = self.ink(&props);
        if matches!(mode, DrawMode::Invisible) {
            ink.alpha = 0.0;
        }
        let unit = units_per_size(run);
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        let to_font = if is_vertical {
            Affine::new([0.0, -unit, unit, 0.0, 0.17 * unit, 0.88 * unit])
        } else {
            Affine::scale(unit)
        };
        let glyphs = run.glyphs().iter().map(|drawn| {
            let mut glyph = Glyph {
                letters: letters_of(drawn),
                to_page: props.transform * drawn.transform() * to_font,
                advance: if is_vertical { 1.0 } else { advance_of(drawn) / unit },
                font,
                ink,
                marks_below: self.scene.marks.len(),
                is_clipped: false,
                is_struck: false,
                lacks_shape: false,
            };
            if matches!(**drawn, font::Glyph::Type3(_)) && glyph.to_page.determinant() > 0.0 {
                // Such a font may turn its glyphs upright itself.
                glyph.to_page *= Affine::FLIP_Y;
            }
            glyph.is_clipped = !self.clip.contains(glyph.centre());
            if let font::Glyph::Outline(outline) = &**drawn {
                glyph.lacks_shape = ink.alpha > 0.0 && lacks_shape(outline, glyph.first_letter());
            }
            glyph
        });
        let glyphs: Vec<_> = glyphs.collect();
        if matches!(mode, DrawMode::Stroke(_))
            && let Some(filled) = self.last_run_if_same(&glyphs)
        {
            for glyph in filled.iter_mut().filter(|glyph| glyph.ink != ink) {
                glyph.ink = Ink { colour: None, alpha: glyph.ink.alpha.max(ink.alpha), ..ink };
            }
        } else {
            self.scene.glyphs.extend(glyphs);
        }
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        let area = props.transform.transform_rect_bbox(*rect);
        if !is_square_on(props.transform) || !matches!(mode, DrawMode::Fill(_)) {
            return self.draw_path(&rect.to_path(TOLERANCE), props, mode);
        }
        if area.overlaps(self.clip.bounds) {
            self.add_rule_if_thin(area);
            self.add_mark(self.clip.within_rect(area), self.ink(&props));
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let path = props.transform * path;
        let ink = self.ink(&props);
        self.add_linework(&path, !matches!(mode, DrawMode::Stroke(_)));
        if let DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) = mode {
            self.add_mark(self.clip.within_path(&path, *rule), ink);
        }
        if let DrawMode::Stroke(pen) | DrawMode::FillAndStroke(_, pen) = mode {
            let width = f64::from(pen.line_width) * props.transform.determinant().abs().sqrt();
            if width >= BROAD_STROKE {
                let pen = Stroke::new(width).with_caps(pen.line_cap).with_join(pen.line_join);
                let outline = kurbo::stroke(path, &pen, &StrokeOpts::default(), TOLERANCE);
                self.add_mark(self.clip.within_path(&outline, FillRule::NonZero), ink);
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let outline = props.transform * pixels.to_path(TOLERANCE);
        let region = if is_square_on(props.transform) {
            self.clip.within_rect(outline.control_box())
        } else {
            self.clip.within_path(&outline, FillRule::NonZero)
        };
        if region.bounds.is_zero_area() {
            return;
        }
        let mut ink = self.in_groups(Ink { colour: None, alpha: 1.0, blend: Blend::Normal });
        let mut mask = None;
        if has_mask(&image) {
            let is_over_text = self.scene.glyphs.iter().any(|it| region.contains(it.centre()));
            mask = is_over_text.then(|| alpha_of(&image)).flatten().map(|alpha| {
                let scale = Affine::scale_non_uniform(
                    f64::from(alpha.width) / pixels.width(),
                    f64::from(alpha.height) / pixels.height(),
                );
                Mask { from_page: scale * props.transform.inverse(), alpha }
            });
            if mask.is_none() {
                ink.blend = Blend::Other;
            }
        }
        self.scene.marks.push(Mark { region, ink, is_image: true, mask });
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let inner = self.clip.within_path(&clip.path, clip.fill);
        self.outer_clips.push(std::mem::replace(&mut self.clip, inner));
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        let inner = self.clip.within_rect(rect.abs());
        self.outer_clips.push(std::mem::replace(&mut self.clip, inner));
    }

    fn pop_clip(&mut self) {
        if let Some(outer) = self.outer_clips.pop() {
            self.clip = outer;
        }
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        mode: BlendMode,
        _isolated: bool,
        _knockout: bool,
    ) {
        self.groups.push((opacity, blend_of(mode, mask.as_ref())));
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }

    fn begin_marked_content(&mut self, tag: &[u8], properties: Option<&Dict<'_>>) {
        if tag == b"OC" && properties.is_some_and(|layer| self.layers.hides(layer)) {
            self.scene.hidden_layers += 1;
        }
    }
}

fn is_bold(font_name: &str) -> bool {
    ["Bold", "Black", "Heavy", "Demi"].iter().any(|weight| font_name.contains(weight))
}

/// A font that is not in the file is replaced by a Latin one, which lacks other scripts.
fn lacks_shape(glyph: &OutlineGlyph, letter: char) -> bool {
    const END_OF_LATIN: char = '\u{24f}';
    letter.is_alphanumeric()
        && (glyph.glyph_id() == font::GlyphId::NOTDEF
            || letter > END_OF_LATIN && glyph.outline().is_empty())
}

/// The font that replaces a lost one reads each two-byte code as a control code and a wrong letter.
fn is_cipher(run: &GlyphRun<'_, '_>) -> bool {
    let is_high_byte = |glyph: &font::Glyph<'_>| {
        let font::Glyph::Outline(outline) = glyph else { return false };
        outline.char_code() < u32::from(b' ')
            && outline.glyph_id() == font::GlyphId::NOTDEF
            && outline.as_unicode().is_none()
    };
    let (pairs, rest) = run.glyphs().as_chunks::<2>();
    rest.is_empty() && pairs.iter().all(|[high, _]| is_high_byte(high))
}

fn blend_of(mode: BlendMode, mask: Option<&SoftMask<'_>>) -> Blend {
    match (mode, mask) {
        (BlendMode::Normal, None) => Blend::Normal,
        (BlendMode::Multiply, None) => Blend::Multiply,
        _ => Blend::Other,
    }
}

/// Whether it keeps a rectangle's sides level and upright.
fn is_square_on(transform: Affine) -> bool {
    let [a, b, c, d, ..] = transform.as_coeffs();
    b == 0.0 && c == 0.0 || a == 0.0 && d == 0.0
}

fn has_mask(image: &Image<'_, '_>) -> bool {
    match image {
        Image::Stencil(_) => true,
        Image::Raster(raster) => {
            let dict = raster.stream().dict();
            ["SMask", "Mask", "SMaskInData"].iter().any(|key| dict.contains_key(key))
        }
    }
}

fn alpha_of(image: &Image<'_, '_>) -> Option<LumaData> {
    let mut found = None;
    match image {
        Image::Stencil(stencil) => stencil.with_stencil(|alpha, _| found = Some(alpha), None),
        Image::Raster(raster) => raster.with_rgba(|_, alpha| found = alpha, None),
    }
    found
}

fn letters_of(glyph: &font::Glyph<'_>) -> Option<BfString> {
    glyph.as_unicode().or_else(|| match glyph {
        // TeX's bitmap fonts name no letters, and keep to ASCII's codes.
        font::Glyph::Type3(glyph) => {
            char::from_u32(glyph.char_code()).filter(char::is_ascii_graphic).map(BfString::Char)
        }
        font::Glyph::Outline(_) => None,
    })
}

fn advance_of(glyph: &font::Glyph<'_>) -> f64 {
    let advance = match glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width(),
        font::Glyph::Type3(glyph) => glyph.advance_width(),
    };
    advance.map_or(EM / 2.0, f64::from)
}

/// A Type 3 font may have any scale, which then shows only in how wide its glyphs are.
fn units_per_size(run: &GlyphRun<'_, '_>) -> f64 {
    let drawn = run.glyphs().iter().filter(|glyph| matches!(***glyph, font::Glyph::Type3(_)));
    let mean = drawn.map(|glyph| advance_of(glyph)).sum::<f64>() / run.glyphs().len() as f64;
    if mean > 2.0 * EM { 2.0 * mean } else { EM }
}
