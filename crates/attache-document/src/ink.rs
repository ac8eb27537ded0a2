//! Whether text stands out from what is behind it.

use office_oxide::core::theme::RgbColor;

pub(crate) type Rgb = [u8; 3];

pub(crate) const WHITE: Rgb = [u8::MAX; 3];
pub(crate) const BLACK: Rgb = [0; 3];

/// Text of this size or less looks like a faint line.
const MAX_TINY_POINTS: f64 = 1.0;
/// Colours that differ by no more than this in each channel look the same.
const MAX_UNSEEN_DIFFERENCE: u8 = 8;

/// The colours of text and of its ground, each where it is known.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ink {
    text: Option<[u8; 4]>,
    ground: Option<[u8; 4]>,
    is_tiny: bool,
}

impl Ink {
    pub(crate) const ON_WHITE: Self =
        Self { text: None, ground: Some([u8::MAX; 4]), is_tiny: false };

    /// Takes a colour as CSS and OpenDocument write it.
    pub(crate) fn set_text(&mut self, colour: &str) {
        if colour != "inherit" {
            self.text = rgba(colour);
        }
    }

    /// Anything but a plain colour, such as a picture, makes the ground unknown.
    pub(crate) fn set_ground(&mut self, fill: &str) {
        match rgba(fill) {
            Some([.., 0]) => {}
            None if matches!(fill, "none" | "inherit" | "initial" | "") => {}
            colour => self.ground = colour.filter(|[.., alpha]| *alpha == u8::MAX),
        }
    }

    /// Text of the automatic colour turns white on dark shading, but not on a highlight.
    pub(crate) fn set_highlight(&mut self, colour: &str) {
        self.set_ground(colour);
        if matches!(rgba(colour), Some([.., u8::MAX])) {
            self.text = self.text.or_else(|| rgba("black"));
        }
    }

    pub(crate) fn set_size(&mut self, points: f64) {
        self.is_tiny = is_tiny(points);
    }

    pub(crate) fn forget_ground(&mut self) {
        self.ground = None;
    }

    pub(crate) fn is_invisible(self) -> bool {
        let (Some(text), Some(ground)) = (self.text, self.ground) else { return self.is_tiny };
        self.is_tiny || matches!(text, [.., 0]) || are_alike(text, ground)
    }
}

/// Whether the eye cannot tell two colours apart.
pub(crate) fn are_alike<const CHANNELS: usize>(a: [u8; CHANNELS], b: [u8; CHANNELS]) -> bool {
    a.into_iter().zip(b).all(|(a, b)| a.abs_diff(b) <= MAX_UNSEEN_DIFFERENCE)
}

pub(crate) fn is_tiny(points: f64) -> bool {
    points <= MAX_TINY_POINTS
}

/// Reads a colour as Office writes it.
pub(crate) fn from_hex(hex: &str) -> Option<Rgb> {
    hex.is_ascii().then(|| RgbColor::from_hex(hex).ok()).flatten().map(|colour| colour.0)
}

fn rgba(colour: &str) -> Option<[u8; 4]> {
    csscolorparser::parse(colour).ok().map(|colour| colour.to_rgba8())
}
