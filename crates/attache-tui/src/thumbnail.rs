//! Small pictures, in terminal graphics where there are any and else in half blocks.

use std::sync::atomic::{AtomicU32, Ordering};

use attache_engine::content::image::{Size, thumbnail};
use image::RgbaImage;
use ratatui::crossterm::terminal::window_size;
use ratatui::layout;
use ratatui_image::protocol::{
    Protocol, halfblocks::Halfblocks, iterm2::Iterm2, kitty::Kitty, sixel::Sixel,
};

/// The cells that a thumbnail may take.
pub(crate) const CELLS: layout::Size = layout::Size::new(12, 4);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Graphics {
    Kitty,
    Iterm2,
    Sixel,
    HalfBlocks,
}

impl Graphics {
    /// Goes by the terminal's name. Asking it would hold up the first frame and swallow early keys.
    pub(crate) fn detect(variable: impl Fn(&str) -> Option<String>) -> Self {
        let names: String =
            ["TERM", "TERM_PROGRAM", "LC_TERMINAL"].into_iter().filter_map(&variable).collect();
        let is =
            |terminals: &[&str]| terminals.iter().any(|name| names.to_lowercase().contains(name));
        match () {
            () if is(&["tmux", "screen"]) || variable("ZELLIJ").is_some() => Self::HalfBlocks,
            () if is(&["kitty", "ghostty"]) => Self::Kitty,
            () if is(&["iterm", "wezterm", "mintty"]) => Self::Iterm2,
            () if is(&["foot", "mlterm", "contour", "sixel"]) => Self::Sixel,
            () => Self::HalfBlocks,
        }
    }

    /// Renders an image that the model gets.
    pub(crate) fn thumbnail(self, file: &[u8]) -> Option<Protocol> {
        // Kitty keeps images by id for all the programs in a terminal.
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let cell = self.cell_size();
        let within =
            Size::new(cell.width * u32::from(CELLS.width), cell.height * u32::from(CELLS.height));
        let (size, pixels) = thumbnail(file, within).ok()?;
        let cells = layout::Size::new(
            size.width.div_ceil(cell.width) as u16,
            size.height.div_ceil(cell.height) as u16,
        );
        let image = RgbaImage::from_raw(size.width, size.height, pixels)?.into();
        let id = std::process::id() << 12 ^ NEXT_ID.fetch_add(1, Ordering::Relaxed);
        match self {
            Self::Kitty => Kitty::new(image, cells, id, false, false, false).map(Protocol::Kitty),
            Self::Iterm2 => Iterm2::new(image, cells, false).map(Protocol::ITerm2),
            Self::Sixel => Sixel::new(image, cells, false).map(Protocol::Sixel),
            Self::HalfBlocks => Halfblocks::new(image, cells).map(Protocol::Halfblocks),
        }
        .ok()
    }

    fn cell_size(self) -> Size {
        let reported = window_size().ok().and_then(|window| {
            let width = window.width.checked_div(window.columns)?;
            let height = window.height.checked_div(window.rows)?;
            (width > 0 && height > 0).then(|| Size::new(width.into(), height.into()))
        });
        if self == Self::HalfBlocks {
            Size::new(1, 2)
        } else {
            reported.unwrap_or(Size::new(10, 20))
        }
    }
}
