//! The flags that say how a file is read.

use attache_content::{Options, Pictures};
use clap::{Args, ValueEnum};
use encoding_rs::Encoding;

use crate::config::encoding_named;

#[derive(Debug, Args)]
pub(crate) struct ReadingArgs {
    /// Which of a document's pictures go with its text [default: auto]
    #[arg(long, value_name = "WHICH")]
    pub pictures: Option<PicturesArg>,
    /// What text with no byte-order mark is in, such as windows-1252 or shift_jis
    #[arg(long, value_name = "LABEL", value_parser = encoding_named)]
    pub encoding: Option<&'static Encoding>,
    /// Convert documents and unusual images even if attachment.convert is false
    #[arg(long)]
    pub convert: bool,
    /// Take the files you name even if they may hold secrets, and mask no keys in them
    #[arg(long)]
    pub allow_denied: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum PicturesArg {
    /// Those that show what the text does not
    Auto,
    /// Every page and figure
    All,
    /// The text alone
    None,
}

impl ReadingArgs {
    pub(crate) fn options(&self) -> Options {
        Options {
            pictures: match self.pictures {
                None | Some(PicturesArg::Auto) => Pictures::Auto,
                Some(PicturesArg::All) => Pictures::All,
                Some(PicturesArg::None) => Pictures::None,
            },
            encoding: self.encoding,
            convert: self.convert.then_some(true),
            allow_denied: self.allow_denied,
            ..Options::default()
        }
    }
}
