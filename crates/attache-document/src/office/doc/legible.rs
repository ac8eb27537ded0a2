//! Takes out the text that is tiny, or has the colour of its highlight.

use office_oxide::ir::{Element, InlineContent, List, Section, TextSpan};

use crate::ink;

/// Gives the number of runs that were taken out.
pub(super) fn scrub(section: &mut Section) -> usize {
    let margins = [
        &mut section.first_page_header,
        &mut section.header,
        &mut section.even_page_header,
        &mut section.first_page_footer,
        &mut section.footer,
        &mut section.even_page_footer,
    ];
    let in_margins: usize = margins.into_iter().flatten().map(|it| blocks(&mut it.content)).sum();
    in_margins + blocks(&mut section.elements)
}

fn blocks(elements: &mut [Element]) -> usize {
    let counts = elements.iter_mut().map(|element| match element {
        Element::Heading(heading) => runs(&mut heading.content),
        Element::Paragraph(paragraph) => runs(&mut paragraph.content),
        Element::TextBox(text_box) => blocks(&mut text_box.content),
        Element::Footnote(note) | Element::Endnote(note) => blocks(&mut note.content),
        Element::List(list) => items(list),
        Element::Table(table) => {
            let cells = table.rows.iter_mut().flat_map(|row| &mut row.cells);
            cells.map(|cell| blocks(&mut cell.content)).sum()
        }
        _ => 0,
    });
    counts.sum()
}

fn items(list: &mut List) -> usize {
    let each = list.items.iter_mut();
    each.map(|item| blocks(&mut item.content) + item.nested.as_mut().map_or(0, items)).sum()
}

fn runs(content: &mut Vec<InlineContent>) -> usize {
    content
        .extract_if(.., |run| matches!(run, InlineContent::Text(span) if is_illegible(span)))
        .count()
}

fn is_illegible(span: &TextSpan) -> bool {
    let is_tiny =
        span.font_size_half_pt.is_some_and(|size| size > 0 && ink::is_tiny(f64::from(size) / 2.0));
    let colour = span.color.unwrap_or(ink::BLACK);
    let blends_in = span.highlight.is_some_and(|highlight| ink::are_alike(colour, highlight));
    (is_tiny || blends_in) && !span.text.trim().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiny_and_blacked_out_runs_go() {
        let marked = TextSpan { highlight: Some(ink::BLACK), ..TextSpan::plain("words") };
        let inverted = TextSpan { color: Some(ink::WHITE), ..marked.clone() };
        let tiny = TextSpan { font_size_half_pt: Some(2), ..TextSpan::plain("words") };
        let mut content = [marked, inverted.clone(), tiny].map(InlineContent::Text).to_vec();
        assert_eq!(runs(&mut content), 2);
        assert_eq!(content, [InlineContent::Text(inverted)]);
    }
}
