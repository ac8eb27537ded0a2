//! The table of contents that opens the first view of a long document.

use attache_model::document::Heading;
use attache_model::{Unit, displayable};

use super::Extraction;
use crate::error::AdmitErrorKind;
use crate::rules::TextLimits;

const MAX_TITLE_CHARS: usize = 120;
const DEEPEST_LEVEL: usize = 6;

/// The outline within `room`, or nothing if the document has none. Deep headings give way first,
/// so that it reaches the end of the document.
pub(super) fn write(
    extraction: &mut Extraction,
    room: TextLimits,
) -> Result<String, AdmitErrorKind> {
    let unit = extraction.kind().unit();
    let mut headings = extraction.overview().outline.clone();
    if headings.is_empty() && unit == Unit::Lines {
        headings = markdown_headings(&extraction.section(1, 1, usize::MAX)?.content.text);
    }
    let Some(top) = headings.iter().map(|heading| heading.level).min() else {
        return Ok(String::new());
    };

    let fits =
        |text: &String| text.len() <= room.max_bytes && text.lines().count() <= room.max_lines;
    let down_to = |level: usize, step: usize| {
        let kept = headings.iter().filter(move |heading| heading.level <= level);
        list(kept.step_by(step), top, step, unit)
    };
    let shallower = (top..top.saturating_add(DEEPEST_LEVEL)).rev().map(|level| down_to(level, 1));
    let steps = std::iter::successors(Some(2), |step| Some(step * 2));
    let sparser = steps.take_while(|step| *step < headings.len()).map(|step| down_to(top, step));
    Ok(shallower.chain(sparser).find(fits).unwrap_or_default())
}

fn list<'a>(
    headings: impl Iterator<Item = &'a Heading>,
    top: usize,
    step: usize,
    unit: Unit,
) -> String {
    let mut text = match step {
        1 => "[Outline]\n".to_owned(),
        _ => format!("[Outline, with one entry in {step}]\n"),
    };
    for Heading { level, title, at } in headings {
        let indent = "  ".repeat(level - top);
        let title = displayable(title, MAX_TITLE_CHARS);
        text += &format!("{indent}- {} {at}: {title}\n", unit.singular());
    }
    text + "\n"
}

fn markdown_headings(text: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut is_in_code = false;
    for (at, line) in (1..).zip(text.lines()) {
        is_in_code ^= line.starts_with("```");
        let level = line.bytes().take_while(|&byte| byte == b'#').count();
        if let Some(title) = line[level..].strip_prefix(' ')
            && (1..=DEEPEST_LEVEL).contains(&level)
            && !is_in_code
        {
            headings.push(Heading { level, title: title.to_owned(), at });
        }
    }
    headings
}
