//! Rewrites RTF so that anydoc gives what a viewer shows. Left alone, it would give hidden and
//! deleted text, and drop comments, headers and footers.

use std::collections::HashSet;

use attache_model::document::{HiddenKind, ParseError};

use super::tokens::{Token, tokens};
use crate::markdown::Markdown;
use crate::xml::check_depth;

/// The formatting in force, which a group's end restores.
#[derive(Debug, Clone, Copy, Default)]
struct State {
    is_hidden: bool,
    is_deleted: bool,
    is_white: bool,
    /// `sup` or `sub`, for text that is raised or lowered.
    script_tag: Option<&'static str>,
    /// Set for the whole of a note, picture or shape that is anchored in hidden text.
    anchor: Option<HiddenKind>,
    /// Inside a table of styles or lists, where `\v` hides nothing.
    is_definition: bool,
}

impl State {
    fn hiding(self) -> Option<HiddenKind> {
        let deletion = self.is_deleted.then_some(HiddenKind::TrackedDeletion);
        let invisible = (self.is_hidden || self.is_white).then_some(HiddenKind::InvisibleText);
        self.anchor.or(deletion).or(invisible).filter(|_| !self.is_definition)
    }
}

/// `rtf` without what is hidden, which is counted in `markdown`.
pub(super) fn visible(rtf: &[u8], markdown: &mut Markdown) -> Result<Vec<u8>, ParseError> {
    let page = Page::survey(rtf);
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
            Token::Word(name, number) => page.apply(name, number, &mut state),
            Token::Text => {}
        }
        let hiding = state.hiding();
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
    /// The numbers of the colours that cannot be seen. If anything is shaded, none is sure to be.
    white: HashSet<i64>,
    has_title_page: bool,
    has_facing_pages: bool,
}

impl Page {
    fn survey(rtf: &[u8]) -> Self {
        let mut page = Self { white: white_colours(rtf), ..Self::default() };
        for (token, _) in tokens(rtf) {
            match token {
                Token::Word(b"titlepg", _) => page.has_title_page = true,
                Token::Word(b"facingp", _) => page.has_facing_pages = true,
                Token::Word(b"shp" | b"background", _) => page.white.clear(),
                Token::Word(
                    b"cb" | b"cbpat" | b"chcbpat" | b"clcbpat" | b"clcbpatraw" | b"highlight",
                    Some(colour @ 1..),
                ) if !page.white.contains(&colour) => page.white.clear(),
                _ => {}
            }
        }
        page
    }

    fn apply(&self, word: &[u8], number: Option<i64>, state: &mut State) {
        let is_on = number != Some(0);
        match word {
            b"v" => state.is_hidden = is_on,
            b"deleted" | b"mvf" => state.is_deleted = is_on,
            b"cf" => state.is_white = number.is_some_and(|colour| self.white.contains(&colour)),
            b"super" => state.script_tag = Some("sup"),
            b"sub" => state.script_tag = Some("sub"),
            b"nosupersub" | b"*" => state.script_tag = None,
            b"plain" => {
                let State { anchor, is_definition, .. } = *state;
                *state = State { anchor, is_definition, ..State::default() };
            }
            b"stylesheet" | b"listtable" | b"listoverridetable" => state.is_definition = true,
            b"footnote" | b"annotation" | b"shp" | b"object" | b"pict" => {
                // White ink hides only text.
                state.is_white = false;
                state.script_tag = None;
                state.anchor = state.hiding();
            }
            _ => {}
        }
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

fn white_colours(rtf: &[u8]) -> HashSet<i64> {
    let table = tokens(rtf).skip_while(|(token, _)| *token != Token::Word(b"colortbl", None));
    let mut white = HashSet::new();
    let mut number = 0;
    let mut full_channels = 0;
    for (token, spelling) in table.take_while(|(token, _)| *token != Token::Close) {
        if let Token::Word(b"red" | b"green" | b"blue", Some(255)) = token {
            full_channels += 1;
        }
        for _ in spelling.iter().filter(|&&byte| byte == b';') {
            white.extend((full_channels == 3).then_some(number));
            number += 1;
            full_channels = 0;
        }
    }
    white
}
