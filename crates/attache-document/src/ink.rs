//! Whether text stands out from what is behind it.

/// Colours that differ by no more than this in each channel look the same.
const MAX_UNSEEN_DIFFERENCE: u8 = 8;

/// The colours of text and of its ground, each where it is known.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ink {
    text: Option<[u8; 4]>,
    ground: Option<[u8; 4]>,
}

impl Ink {
    pub(crate) const ON_WHITE: Self = Self { text: None, ground: Some([u8::MAX; 4]) };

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

    pub(crate) fn forget_ground(&mut self) {
        self.ground = None;
    }

    pub(crate) fn is_invisible(self) -> bool {
        let (Some(text), Some(ground)) = (self.text, self.ground) else { return false };
        matches!(text, [.., 0]) || are_alike(text, ground)
    }
}

/// Whether the eye cannot tell two colours apart.
pub(crate) fn are_alike<const CHANNELS: usize>(a: [u8; CHANNELS], b: [u8; CHANNELS]) -> bool {
    a.into_iter().zip(b).all(|(a, b)| a.abs_diff(b) <= MAX_UNSEEN_DIFFERENCE)
}

fn rgba(colour: &str) -> Option<[u8; 4]> {
    csscolorparser::parse(colour).ok().map(|colour| colour.to_rgba8())
}
