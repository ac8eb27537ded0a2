//! `@` mentions in a typed prompt.

use std::collections::HashSet;
use std::path::Path;

use attache_model::Span;

use super::{Attachment, Project, Source, spelling};
use crate::error::{AdmitError, AdmitErrorKind};

const MAX_FILES: usize = 16;
const MAX_TOKEN_CHARS: usize = 1024;
const MAX_NAME_BYTES: usize = 255;
/// How many places a token may be cut at, which bounds the look-ups that one `@` causes.
const MAX_CUTS: usize = 64;

/// Endings that make a word plainly a file. Those that are also common attribute names, as in
/// `@app.route` or `@self.log`, are left out.
const EXTENSIONS: &str = "\
    avif bmp c cc cfg cpp cs css csv docx eml epub gif go h heic hpp htm html ini ipynb java \
    jpeg jpg js json jsonc jsx kt lua md mjs odp ods odt pdf php png ppt pptx py rb rs rst \
    rtf scss sh sql svg swift tif tiff toml ts tsv tsx txt vue webp xls xlsm xlsx xml yaml yml \
    zig";

/// The project files that `text` mentions, in order and without repeats.
pub(crate) fn mentions(text: &str, project: &Project) -> Result<Vec<Attachment>, AdmitError> {
    let mut found: Vec<Attachment> = Vec::new();
    let mut files = HashSet::new();
    let mut selections = HashSet::new();
    let mut at = 0;
    while let Some(offset) = text[at..].find(['@', '`', '~']) {
        at += offset;
        if !text[at..].starts_with('@') {
            at += code_length(&text[at..], at == 0 || text[..at].ends_with('\n'));
            continue;
        }
        let follows_word = text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        at += 1;
        let Some(mention) = (!follows_word).then(|| read(&text[at..], project)).flatten() else {
            continue;
        };
        at += mention.length;

        let refuse = |reason| AdmitError::new(format!("@{}", mention.path), reason);
        let path = Path::new(&mention.path);
        let real = match project.leads_into_file(path) {
            true => project.root().join(path),
            false => project.resolve(path).map_err(refuse)?,
        };
        if files.insert(real.clone()) && files.len() > MAX_FILES {
            return Err(refuse(AdmitErrorKind::TooManyReferences {
                count: files.len(),
                limit: MAX_FILES,
            }));
        }
        if selections.insert((real, mention.lines.map(|lines| (lines.start, lines.end)))) {
            found.push(
                Source::ProjectPath { path: mention.path.into(), lines: mention.lines }.into(),
            );
        }
    }
    Ok(found)
}

/// The mention that names a project-relative path, quoted if it must be.
pub fn mention_of(path: &str) -> String {
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c));
    if is_plain { format!("@{path}") } else { format!("@\"{}\"", path.replace('"', "\\\"")) }
}

struct Mention {
    path: String,
    lines: Option<Span>,
    /// How many bytes of the prompt it takes, after the `@`.
    length: usize,
}

/// The length of the code span or fenced block that `text` starts with, or of its unmatched marks.
/// A span ends with its paragraph, and an unclosed fence runs to the end.
fn code_length(text: &str, starts_line: bool) -> usize {
    let mark = text.as_bytes()[0];
    let run_at = |at: usize| text[at..].bytes().take_while(|&byte| byte == mark).count();
    let opening = run_at(0);
    let mut at = opening;
    let is_fence = opening >= 3 && (starts_line || mark == b'`');
    while let Some(offset) =
        memchr::memchr2(mark, b'\n', &text.as_bytes()[at..]).filter(|_| is_fence || mark == b'`')
    {
        at += offset;
        match run_at(at) {
            closing if closing == opening => return at + closing,
            0 if !is_fence && text[at..].starts_with("\n\n") => break,
            other => at += other.max(1),
        }
    }
    if is_fence { text.len() } else { opening }
}

/// What the text after an `@` refers to: the longest prefix that is a file, or else a word that
/// is plainly meant as one.
fn read(text: &str, project: &Project) -> Option<Mention> {
    let candidates = candidates(text);
    let readings = || {
        candidates.iter().rev().flat_map(|(name, length)| {
            let ranged = Span::split_suffix(name).map(|(path, lines)| (path, Some(lines)));
            let readings = [(name.as_str(), None)].into_iter().chain(ranged);
            readings.map(|(path, lines)| Mention { path: path.to_owned(), lines, length: *length })
        })
    };
    let exists = |mention: &Mention| {
        let path = project.root().join(&mention.path);
        // A folder's name is often the start of a longer word in scripts without spaces.
        let word_goes_on = text[mention.length..].starts_with(char::is_alphanumeric);
        path.is_file() || (path.exists() && !word_goes_on)
    };
    readings().find(exists).or_else(|| {
        let quoted = text.starts_with('"');
        let is_word = |mention: &Mention| quoted || mention.path.chars().all(is_name_char);
        let mut words =
            readings().filter(is_word).filter(|mention| is_plainly_path(&mention.path, project));
        // Only a name with a space or an accent can be another spelling of one that exists.
        let respelled = |mention: &Mention| {
            let foldable = mention.path.contains([' ', '\'']) || !mention.path.is_ascii();
            foldable
                && spelling::locate(&project.root().join(&mention.path))
                    .is_some_and(|path| path.is_file())
        };
        readings().take(4).find(respelled).or_else(|| words.find(|word| !word.path.ends_with('.')))
    })
}

/// The names that `text` may start with, shortest first, each with the bytes it takes.
fn candidates(text: &str) -> Vec<(String, usize)> {
    let mut name = String::new();
    let mut cuts = Vec::new();
    let mut quoted = text.starts_with('"');
    let mut chars = text.char_indices().skip(usize::from(quoted)).take(MAX_TOKEN_CHARS).peekable();
    while let Some((at, mut c)) = chars.next() {
        let mut end = at + c.len_utf8();
        if c == '\n' || (c.is_whitespace() && !quoted) || cuts.len() == MAX_CUTS {
            break;
        }
        if c == '\\'
            && let Some((at, escaped)) = chars.next_if(|(_, next)| " \"()".contains(*next))
        {
            (c, end) = (escaped, at + 1);
            name.push(c);
        } else if c == '"' && quoted {
            quoted = false;
        } else {
            name.push(c);
        }
        if !quoted && can_end_before(&text[end..]) && name.contains(|c| c != '.') && name != "/" {
            cuts.push((name.clone(), end));
        }
    }
    cuts.retain(|(name, _)| name.split('/').all(|step| step.len() <= MAX_NAME_BYTES));
    cuts
}

/// Whether a name may end here. `a.txt` ends before `).` or `，`, but not before `.bak` or `2`.
fn can_end_before(rest: &str) -> bool {
    let mut rest = rest.chars();
    match rest.next() {
        Some('/' | '\\' | '_') => false,
        Some('.' | '-') => !rest.next().is_some_and(char::is_alphanumeric),
        next => !next.is_some_and(|c| c.is_ascii_alphanumeric()),
    }
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || " ._-/\\~+@".contains(c)
}

fn is_plainly_path(word: &str, project: &Project) -> bool {
    let has_known_extension = word.rsplit_once('.').is_some_and(|(_, extension)| {
        EXTENSIONS.split_whitespace().any(|known| known.eq_ignore_ascii_case(extension))
    });
    has_known_extension
        || [".zip/", ".eml/"].iter().any(|container| word.contains(container))
        || ["/", "./", "../", "~/"].iter().any(|start| word.starts_with(start))
        || word.split_once('/').is_some_and(|(first, _)| project.root().join(first).is_dir())
}
