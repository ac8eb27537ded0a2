//! Rewrites RTF so that anydoc gives what a viewer shows. Left alone, it would give hidden and
//! deleted text, and drop comments, headers and footers.

use attache_model::document::{HiddenKind, ParseError};

use super::look::{Letters, Palette, Paragraph};
use super::tokens::{Token, tokens};
use crate::markdown::Markdown;
use crate::xml::check_depth;

/// The formatting in force, which a group's end restores.
#[derive(Debug, Clone, Copy, Default)]
struct State {
    is_hidden: bool,
    is_deleted: bool,
    letters: Letters,
    paragraph: Paragraph,
    is_in_shape: bool,
    /// `sup` or `sub`, for text that is raised or lowered.
    script_tag: Option<&'static str>,
    /// Set for the whole of a note, picture or shape that is anchored in hidden text.
    anchor: Option<HiddenKind>,
    /// Inside a table of styles or lists, where `\v` hides nothing.
    is_definition: bool,
}

impl State {
    fn apply(&mut self, word: &[u8], number: Option<i64>) {
        let is_on = number != Some(0);
        match word {
            b"v" => self.is_hidden = is_on,
            b"deleted" | b"mvf" => self.is_deleted = is_on,
            b"super" => self.script_tag = Some("sup"),
            b"sub" => self.script_tag = Some("sub"),
            b"nosupersub" | b"*" => self.script_tag = None,
            b"plain" => {
                let Self { paragraph, is_in_shape, anchor, is_definition, .. } = *self;
                *self = Self { paragraph, is_in_shape, anchor, is_definition, ..Self::default() };
            }
            b"stylesheet" | b"listtable" | b"listoverridetable" => self.is_definition = true,
            b"footnote" | b"annotation" | b"shp" | b"object" | b"pict" => {
                self.letters = Letters::default();
                self.paragraph = Paragraph::default();
                self.is_in_shape |= word == b"shp";
                self.script_tag = None;
                self.anchor = self.hiding(false);
            }
            _ => {}
        }
    }

    fn hiding(self, is_illegible: bool) -> Option<HiddenKind> {
        let deletion = self.is_deleted.then_some(HiddenKind::TrackedDeletion);
        let invisible = (self.is_hidden || is_illegible).then_some(HiddenKind::InvisibleText);
        self.anchor.or(deletion).or(invisible).filter(|_| !self.is_definition)
    }
}

/// `rtf` without what is hidden, which is counted in `markdown`.
pub(super) fn visible(rtf: &[u8], markdown: &mut Markdown) -> Result<Vec<u8>, ParseError> {
    let page = Page::survey(rtf);
    let mut palette = Palette::new(rtf);
    let mut kept = Vec::with_capacity(rtf.len());
    let mut state = State::default();
    let mut outer = Vec::new();
    let mut counted = None;
    let mut script = Script::default();
    for (token, spelling) in tokens(rtf) {
        match token {
            Token::Open => {
                outer.push(state);
                check_depth(outer.len())?;
            }
            Token::Close => state = outer.pop().unwrap_or_default(),
            Token::Word(name, number) => {
                state.apply(name, number);
                palette.apply(name, number, &mut state.letters, &mut state.paragraph);
            }
            Token::Text => {}
        }
        // A space parts words whatever its colour, and ink hides no picture or note.
        let is_illegible = shows_something(token, spelling.trim_ascii())
            && palette.hides(state.letters, state.paragraph, state.is_in_shape);
        let hiding = state.hiding(is_illegible);
        if shows_something(token, spelling) {
            if let Some(kind) = hiding.filter(|_| counted != hiding) {
                markdown.hide(kind, 1);
            }
            counted = hiding;
            if hiding.is_some() {
                continue;
            }
        }
        script.mark(state.script_tag, token, spelling, &mut kept);
        match token {
            Token::Word(b"pict" | b"footnote" | b"annotation", _) if hiding.is_some() => {}
            Token::Word(b"annotation", _) => {
                kept.truncate(kept.strip_suffix(br"\*").unwrap_or(&kept).len());
                kept.extend(br"\footnote Comment: ");
            }
            Token::Word(name, _) if page.shows_margin(name) => {}
            Token::Word(name, _) => {
                if matches!(name, b"dibitmap" | b"wbitmap" | b"macpict") {
                    markdown.gap("a picture is in an old format that cannot be sent");
                }
                kept.extend(spelling);
                // What ended the word may be dropped, and text must not run into it.
                if spelling.last().is_some_and(u8::is_ascii_alphanumeric) {
                    kept.push(b' ');
                }
            }
            _ => kept.extend(spelling),
        }
        if outer.is_empty() {
            return Ok(kept);
        }
    }
    markdown.gap("the file is cut short, and its end is missing");
    Ok(kept)
}

/// Marks raised and lowered text, without which 10² would read as 102.
#[derive(Debug, Default)]
struct Script {
    open_tag: Option<&'static str>,
}

impl Script {
    /// Closes or opens a mark, as the token that comes next requires.
    fn mark(
        &mut self,
        tag: Option<&'static str>,
        next: Token,
        spelling: &[u8],
        kept: &mut Vec<u8>,
    ) {
        let ends_run = matches!(next, Token::Open | Token::Word(b"par" | b"cell", _));
        if let Some(open) = self.open_tag.take_if(|open| ends_run || tag != Some(open)) {
            kept.extend(format!("</{open}>").bytes());
        }
        if let Some(tag) =
            tag.filter(|_| self.open_tag.is_none() && shows_something(next, spelling))
        {
            kept.extend(format!("<{tag}>").bytes());
            self.open_tag = Some(tag);
        }
    }
}

fn shows_something(token: Token, spelling: &[u8]) -> bool {
    const CHARACTERS: [&[u8]; 8] =
        [b"u", b"bullet", b"emdash", b"endash", b"lquote", b"rquote", b"ldblquote", b"rdblquote"];
    match token {
        Token::Text => spelling.iter().any(|byte| !matches!(byte, b'\r' | b'\n')),
        Token::Word(name, _) => CHARACTERS.contains(&name),
        Token::Open | Token::Close => false,
    }
}

/// What holds for the whole document.
#[derive(Debug, Default)]
struct Page {
    has_title_page: bool,
    has_facing_pages: bool,
}

impl Page {
    fn survey(rtf: &[u8]) -> Self {
        let mut page = Self::default();
        for (token, _) in tokens(rtf) {
            match token {
                Token::Word(b"titlepg", _) => page.has_title_page = true,
                Token::Word(b"facingp", _) => page.has_facing_pages = true,
                _ => {}
            }
        }
        page
    }

    /// Whether `word` starts a header or footer that some page shows.
    fn shows_margin(&self, word: &[u8]) -> bool {
        match word.strip_prefix(b"header").or_else(|| word.strip_prefix(b"footer")) {
            Some(b"" | b"r") => true,
            Some(b"f") => self.has_title_page,
            Some(b"l") => self.has_facing_pages,
            _ => false,
        }
    }
}
