//! From a parser's sections to a view that fits a prompt.

mod extraction;
mod figures;
mod outline;
mod selection;
mod tell;
mod window;

use attache_model::document::DocumentKind;
use attache_model::{Notice, Selection, Span, Unit, View};
use attache_store::Unpublished;

use self::window::Window;
use crate::error::AdmitErrorKind;
use crate::rules::{Pictures, Rules, TextLimits};

pub(crate) use self::extraction::{Extraction, Original, Watch};
pub(crate) use self::selection::sections_of;
pub(crate) use self::tell::summary;

/// The outline of a long document takes at most this share of its first view.
const OUTLINE_SHARE: usize = 6;

/// What to show of a document.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Request {
    pub selection: Selection,
    /// The range that the user attached. Nothing outside it is shown.
    pub reach: Option<Span>,
    pub pictures: Pictures,
}

/// A view, the pictures that it refers to, and what the user should know of it.
pub(crate) struct Shown {
    pub view: View,
    pub objects: Unpublished,
    pub notices: Vec<Notice>,
}

/// As much of what was requested as `rules` let into a prompt.
pub(crate) fn show(
    extraction: &mut Extraction,
    request: Request,
    rules: &Rules,
) -> Result<Shown, AdmitErrorKind> {
    let max_pictures = rules.document.max_pictures;
    let mut window = Window::fill(extraction, request, rules.text, max_pictures)?;
    let is_first_view = request.selection == Selection::default() && request.reach.is_none();
    let is_workbook = extraction.overview().kind.unit() == Unit::Sheets;
    if is_first_view && (window.next.is_some() || is_workbook) {
        let TextLimits { max_bytes, max_lines } = rules.text;
        let room = TextLimits {
            max_bytes: max_bytes / OUTLINE_SHARE,
            max_lines: max_lines / OUTLINE_SHARE,
        };
        let outline = outline::write(extraction, room)?;
        let rest = TextLimits {
            max_bytes: max_bytes - outline.len(),
            max_lines: max_lines - outline.lines().count(),
        };
        window = Window::fill(extraction, request, rest, max_pictures)?;
        window.prepend(outline);
    }

    let drawn = figures::draw(extraction, &window, request.pictures, rules)?;
    let (notes, notices) = tell::omissions(extraction, &window, &drawn);
    let extent = window.extent(extraction.overview());
    let view = View { extent, blocks: drawn.blocks, notes, next: window.next };
    Ok(Shown { view, objects: drawn.objects, notices })
}

/// Whether each figure of this kind is a picture of a whole page.
fn is_drawn_by_page(kind: DocumentKind) -> bool {
    kind.unit() == Unit::Pages
}
