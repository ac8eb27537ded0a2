//! Named prompt templates.

use attache_content::{Admitted, Admitter, Attachment, Options};
use serde::{Deserialize, Serialize};

use crate::error::Result;

/// A prompt template.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// The prompt. `$ARGUMENTS` is all the arguments as typed, and `$1`, `$2` and so on are single
    /// ones, of which the highest takes the rest. With neither, they follow after a blank line.
    pub template: String,
    /// What it is for, to show in lists.
    #[serde(default)]
    pub description: Option<String>,
}

enum Piece<'a> {
    Literal(&'a str),
    All,
    Numbered(usize),
}

impl Command {
    /// The prompt for these arguments. They are never themselves searched for placeholders.
    pub fn expand(&self, arguments: &str) -> String {
        let (arguments, pieces) = (arguments.trim(), self.pieces());
        if pieces.len() == 1 && !arguments.is_empty() {
            return format!("{}\n\n{arguments}", self.template.trim_end());
        }
        // Prose has apostrophes and `#` signs that a shell would not take.
        let quoted = shlex::split(arguments).filter(|_| !arguments.contains(['#', '\\']));
        let words =
            quoted.unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
        let highest = pieces
            .iter()
            .filter_map(|piece| if let Piece::Numbered(n) = piece { Some(*n) } else { None })
            .max();
        let expand = |piece: &Piece<'_>| match *piece {
            Piece::Literal(text) => text.to_owned(),
            Piece::All => arguments.to_owned(),
            Piece::Numbered(n) if Some(n) == highest => {
                words.get(n - 1..).unwrap_or_default().join(" ")
            }
            Piece::Numbered(n) => words.get(n - 1).cloned().unwrap_or_default(),
        };
        pieces.iter().map(expand).collect()
    }

    /// Admits the expanded prompt with its files.
    pub fn prompt(
        &self,
        admitter: &Admitter,
        arguments: &str,
        files: Vec<Attachment>,
    ) -> Result<Admitted> {
        self.prompt_as_typed(admitter, arguments, arguments, files)
    }

    /// As [`Self::prompt`], but mentions are looked for only in `typed`, which is the arguments
    /// with any pasted `@` blanked out.
    pub fn prompt_as_typed(
        &self,
        admitter: &Admitter,
        arguments: &str,
        typed: &str,
        mut files: Vec<Attachment>,
    ) -> Result<Admitted> {
        let (text, named) = (self.expand(arguments), admitter.mentions(typed)?);
        let (by_user, by_template) = admitter
            .mentions(&self.expand(typed))?
            .into_iter()
            .partition(|mention| named.contains(mention));
        files.extend::<Vec<_>>(by_user);
        let mut prompt = admitter.admit_all(files)?;
        // A project's template may mention files too, but what the user allowed does not cover them.
        prompt.extend(admitter.clone().with(Options::default()).admit_all(by_template)?);
        Ok(prompt.with_text(&text))
    }

    fn pieces(&self) -> Vec<Piece<'_>> {
        let (mut pieces, mut literal_from) = (Vec::new(), 0);
        for (at, _) in self.template.match_indices('$') {
            let rest = &self.template[at + 1..];
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            let (piece, length) = match rest[..digits].parse() {
                Ok(number @ 1..) => (Piece::Numbered(number), digits),
                _ if rest.starts_with("ARGUMENTS") => (Piece::All, "ARGUMENTS".len()),
                _ => continue,
            };
            pieces.extend([Piece::Literal(&self.template[literal_from..at]), piece]);
            literal_from = at + 1 + length;
        }
        pieces.push(Piece::Literal(&self.template[literal_from..]));
        pieces
    }
}
