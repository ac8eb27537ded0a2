//! The arguments of `attache read`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use attache_content::{Moment, Selection, Span};
use clap::Args;

use super::ReadingArgs;

#[derive(Debug, Args)]
pub(crate) struct ReadArgs {
    /// A file or folder, PATH:40, ARCHIVE.zip/PATH, or - for standard input
    pub file: OsString,
    /// These pages, slides, sheets or cells: 3, 3-5 or 3-
    #[arg(long, value_name = "RANGE", value_parser = span)]
    pub pages: Option<Span>,
    /// These lines; with --pages, they count from the start of the first
    #[arg(long, value_name = "RANGE", value_parser = span)]
    pub lines: Option<Span>,
    /// Start at this byte of the first line, if that is too long for one view
    #[arg(long, value_name = "N", conflicts_with = "find")]
    pub column: Option<NonZeroUsize>,
    /// These seconds of a video or animation: 12-15.5 for more frames, or 12 for one
    #[arg(long, value_name = "SECONDS", value_parser = moment)]
    #[arg(conflicts_with_all = ["pages", "lines", "column", "all", "find"])]
    pub at: Option<Moment>,
    /// The whole text, with no pictures unless --pictures is given; with --find, every match
    #[arg(long, conflicts_with_all = ["pages", "lines", "column"])]
    pub all: bool,
    /// Print the lines that match, with their places; exits with 1 if none does
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub find: Option<String>,
    /// Enlarge this box at full detail; it is in pixels of the whole picture as `read` writes it
    #[arg(long, value_name = "LEFT,TOP,RIGHT,BOTTOM", value_parser = edges, allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["lines", "column", "all", "find"])]
    pub zoom: Option<[f64; 4]>,
    #[command(flatten)]
    pub reading: ReadingArgs,
    /// Write the pictures into this folder, in place of the cache
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print one JSON object with the text, the pictures and the notices
    #[arg(long)]
    pub json: bool,
}

impl ReadArgs {
    pub(crate) fn selection(&self) -> Selection {
        let column = self.column.map(NonZeroUsize::get);
        Selection { pages: self.pages, lines: self.lines, column, at: self.at }
    }
}

fn edges(text: &str) -> Result<[f64; 4], &'static str> {
    let edge = |edge: &str| edge.trim().parse().ok().filter(|edge: &f64| edge.is_finite());
    let edges: Option<Vec<_>> = text.split(',').map(edge).collect();
    edges.and_then(|edges| edges.try_into().ok()).ok_or("write a box as 100,50,400,300")
}

fn moment(text: &str) -> Result<Moment, &'static str> {
    Moment::parse(text).ok_or("write seconds as 12 or 12-15.5")
}

fn span(text: &str) -> Result<Span, &'static str> {
    Span::parse(text).ok_or("write a range as 3, 3-5 or 3-")
}
