//! Joins runs of text into Markdown.

use std::fmt::Write;

/// The formatting that can change what words mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Emphasis {
    pub(super) is_bold: bool,
    pub(super) is_italic: bool,
    pub(super) is_struck: bool,
    pub(super) script: Script,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Script {
    #[default]
    Normal,
    Raised,
    Lowered,
}

/// One paragraph. Office cuts runs in the middle of words, so those that look alike are joined.
#[derive(Debug, Default)]
pub(super) struct Inline<'a> {
    spans: Vec<Span<'a>>,
}

#[derive(Debug)]
struct Span<'a> {
    text: String,
    emphasis: Emphasis,
    link: Option<&'a str>,
}

impl<'a> Inline<'a> {
    /// Adds a run. A link to a file is dropped, because its path tells of the author's machine.
    pub(super) fn push(&mut self, text: &str, emphasis: Emphasis, link: Option<&'a str>) {
        let link = link.filter(|link| is_public(link));
        match self.spans.last_mut() {
            Some(last) if last.emphasis == emphasis && last.link == link => {
                last.text.push_str(text)
            }
            _ => self.spans.push(Span { text: text.to_owned(), emphasis, link }),
        }
    }

    pub(super) fn push_plain(&mut self, text: &str) {
        self.push(text, Emphasis::default(), None);
    }

    /// Without bold and italics, which say nothing in a heading.
    pub(super) fn into_heading(self) -> String {
        let mut heading = Self::default();
        for Span { text, emphasis, link } in self.spans {
            heading.push(&text, Emphasis { is_bold: false, is_italic: false, ..emphasis }, link);
        }
        heading.into_markdown()
    }

    pub(super) fn into_markdown(self) -> String {
        let mut markdown = String::new();
        for spans in self.spans.chunk_by(|a, b| a.link == b.link) {
            let start = markdown.len();
            spans.iter().for_each(|span| span.write(&mut markdown));
            let words = markdown[start..].trim();
            if let Some(link) = spans[0].link.filter(|&link| !words.is_empty() && words != link) {
                markdown.insert(start, '[');
                let _ = write!(markdown, "]({})", link.replace(' ', "%20").replace(')', "%29"));
            }
        }
        markdown
    }
}

impl Span<'_> {
    fn write(&self, markdown: &mut String) {
        let Emphasis { is_bold, is_italic, is_struck, script } = self.emphasis;
        let words = self.text.trim();
        let marks = [
            (is_struck, "~~", "~~"),
            (is_bold, "**", "**"),
            (is_italic, "*", "*"),
            (script == Script::Raised, "<sup>", "</sup>"),
            (script == Script::Lowered, "<sub>", "</sub>"),
        ];
        let marks = marks.iter().filter(|(applies, ..)| *applies && !words.is_empty());
        // Markdown sees no emphasis where a space follows the opening mark.
        let (before, rest) = self.text.split_at(self.text.len() - self.text.trim_start().len());
        markdown.push_str(before);
        markdown.extend(marks.clone().map(|(_, open, _)| *open));
        markdown.push_str(words);
        markdown.extend(marks.rev().map(|(.., close)| *close));
        markdown.push_str(&rest[words.len()..]);
    }
}

fn is_public(link: &str) -> bool {
    const SCHEMES: [&str; 5] = ["http", "https", "mailto", "ftp", "tel"];
    let Some((scheme, _)) = link.split_once(':') else { return false };
    SCHEMES.iter().any(|known| scheme.eq_ignore_ascii_case(known))
        && !link.contains(char::is_control)
}
