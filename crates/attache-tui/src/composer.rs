//! The draft: a sequence of graphemes and image handles, with a cursor and undo.
//!
//! A handle is a unit of its own and not text, so typing its characters can never make one.

mod keys;
mod layout;

use std::ops::Range;

use attache_engine::content::{printable, unix_newlines};
use unicode_segmentation::UnicodeSegmentation;

/// Names a pasted image for as long as the client runs.
pub(crate) type ImageId = usize;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Unit {
    Grapheme(Box<str>, Origin),
    Handle(Handle),
}

/// What stands for a pasted file in the draft.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Handle {
    pub id: ImageId,
    /// A document goes by its name, and takes no image number.
    pub document: Option<Box<str>>,
}

/// Names handles, in the order of the draft, as the labels that the model reads do.
#[derive(Default)]
pub(crate) struct Labels {
    images: usize,
}

impl Labels {
    pub(crate) fn next(&mut self, handle: &Handle) -> String {
        match (&handle.document, self.number(handle)) {
            (Some(name), _) => format!("[{name}]"),
            (None, number) => format!("[Image #{}]", number.unwrap_or_default()),
        }
    }

    /// The next image's number, or `None` for a document.
    pub(crate) fn number(&mut self, handle: &Handle) -> Option<usize> {
        self.images += usize::from(handle.document.is_none());
        handle.document.is_none().then_some(self.images)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Typed,
    /// Pasted text holds no mentions.
    Pasted,
    /// The pasted path of an image that was refused.
    PathOf(ImageId),
}

/// How to take one edit back.
struct Undo {
    inserted: Range<usize>,
    removed: Vec<Unit>,
}

#[derive(Default)]
pub(crate) struct Composer {
    units: Vec<Unit>,
    cursor: usize,
    undo: Vec<Undo>,
    killed: Vec<Unit>,
    /// As last drawn, for moving up and down through wrapped lines.
    width: usize,
}

pub(crate) fn units(text: &str, origin: Origin) -> Vec<Unit> {
    printable(&unix_newlines(text))
        .graphemes(true)
        .map(|grapheme| Unit::Grapheme(grapheme.into(), origin))
        .collect()
}

/// The handles among `units`, in order.
pub(crate) fn handles(units: &[Unit]) -> impl Iterator<Item = &Handle> {
    units
        .iter()
        .filter_map(|unit| if let Unit::Handle(handle) = unit { Some(handle) } else { None })
}

/// The prompt's text, and the same with each pasted `@` and each handle blanked out.
pub(crate) fn prompt_text(units: &[Unit]) -> (String, String) {
    let mut text = String::new();
    let mut typed = String::new();
    let mut labels = Labels::default();
    for unit in units {
        match unit {
            Unit::Grapheme(grapheme, _) => text.push_str(grapheme),
            Unit::Handle(handle) => text.push_str(&labels.next(handle)),
        }
        typed.push_str(match unit {
            Unit::Grapheme(grapheme, origin)
                if *origin == Origin::Typed || !grapheme.contains('@') =>
            {
                grapheme
            }
            _ => " ",
        });
    }
    (text, typed)
}

impl Unit {
    fn text(&self) -> &str {
        match self {
            Self::Grapheme(grapheme, _) => grapheme,
            Self::Handle(_) => "",
        }
    }

    fn is_space(&self) -> bool {
        self.text().starts_with(char::is_whitespace)
    }
}

impl Composer {
    pub(crate) fn units(&self) -> &[Unit] {
        &self.units
    }

    /// Empties it, with no way back.
    pub(crate) fn take(&mut self) -> Vec<Unit> {
        self.cursor = 0;
        self.undo = Vec::new();
        std::mem::take(&mut self.units)
    }

    /// Inserts at the cursor, and gives where the units now are.
    pub(crate) fn insert(&mut self, units: Vec<Unit>) -> Range<usize> {
        self.replace(self.cursor..self.cursor, units)
    }

    pub(crate) fn replace_all(&mut self, units: Vec<Unit>) {
        self.replace(0..self.units.len(), units);
    }

    /// Every change goes through here. Gives where the new units are.
    pub(crate) fn replace(&mut self, range: Range<usize>, units: Vec<Unit>) -> Range<usize> {
        let inserted = range.start..range.start + units.len();
        if self.cursor >= range.start {
            self.cursor = inserted.end + self.cursor.saturating_sub(range.end);
        }
        let removed: Vec<_> = self.units.splice(range, units).collect();
        if !inserted.is_empty() || !removed.is_empty() {
            self.undo.push(Undo { inserted: inserted.clone(), removed });
        }
        inserted
    }

    /// The first run of units for which `matches` holds.
    pub(crate) fn find(&self, matches: impl Fn(&Unit) -> bool) -> Option<Range<usize>> {
        let start = self.units.iter().position(&matches)?;
        Some(start..start + self.units[start..].iter().take_while(|unit| matches(unit)).count())
    }

    /// The typed word that ends at the cursor, and where it is.
    pub(crate) fn word_before_cursor(&self) -> (String, Range<usize>) {
        const MAX_WORD: usize = 256;
        let is_word =
            |unit: &&Unit| matches!(unit, Unit::Grapheme(_, Origin::Typed)) && !unit.is_space();
        let range = self.cursor
            - self.units[..self.cursor].iter().rev().take(MAX_WORD).take_while(is_word).count()
            ..self.cursor;
        (self.units[range.clone()].iter().map(Unit::text).collect(), range)
    }

    fn type_char(&mut self, c: char) {
        // An accent or an emoji joiner arrives as a key of its own, and extends the last grapheme.
        let before = self.cursor.checked_sub(1).map_or("", |index| self.units[index].text());
        let joined = units(&format!("{before}{c}"), Origin::Typed);
        if !before.is_empty() && joined.len() == 1 {
            self.replace(self.cursor - 1..self.cursor, joined);
            return;
        }
        let typed = self.insert(units(c.encode_utf8(&mut [0; 4]), Origin::Typed));
        // A word is undone as one.
        if let [.., word, _] = &mut self.undo[..]
            && word.inserted.end == typed.start
            && word.removed.is_empty()
            && matches!(self.units[word.inserted.clone()].last(), Some(last @ Unit::Grapheme(_, Origin::Typed)) if !last.is_space())
        {
            word.inserted.end = typed.end;
            self.undo.pop();
        }
    }

    fn undo(&mut self) {
        if let Some(Undo { inserted, removed }) = self.undo.pop() {
            self.cursor = inserted.start + removed.len();
            self.units.splice(inserted, removed);
        }
    }
}
