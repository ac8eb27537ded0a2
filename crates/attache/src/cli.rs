//! The command line.

mod files;
mod read;
mod reading;

use std::ffi::OsString;
use std::path::PathBuf;

use attache_engine::{DEFAULT_GRACE, SessionId};
use clap::{ArgGroup, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

pub(crate) use self::read::ReadArgs;
pub(crate) use self::reading::ReadingArgs;

const EXAMPLES: &str = "\
Examples:
  attache                                   open the client, then paste or drop an image
  attache run \"Explain the evidence\" -f screenshot.png -f notes.txt
  attache run -c \"Compare it with @src/main.rs:20-60\"
  cargo test 2>&1 | attache run \"Why does this fail?\"
  attache pack -f photo.jpg --out seen/     see what a model would get; needs no key
  attache read manual.pdf --find torque     search any document, then read it with --pages

Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 the provider failed and a retry may work.";

/// A terminal AI agent whose attachments always arrive.
///
/// With no command, it opens the interactive client.
#[derive(Debug, Parser)]
#[command(name = "attache", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Send one prompt and print the answer
    Run(PromptArgs),
    /// Show what `run` would send, without a key and without sending it
    Pack {
        #[command(flatten)]
        prompt: PromptArgs,
        /// Also write the images, as the model gets them, into this folder
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Print a file as a model would get it, a part at a time; needs no key
    Read(ReadArgs),
    /// Normalise images into the store and print their references
    Admit(AdmitArgs),
    /// Serve the HTTP API and the web client
    Serve {
        #[command(flatten)]
        address: AddressArgs,
        /// Let file: URLs name files in this folder too; repeatable
        #[arg(long, value_name = "DIR")]
        allow_dir: Vec<PathBuf>,
    },
    /// Be an agent for an editor, over the Agent Client Protocol
    Acp,
    /// Fit another agent's requests on their way to its provider
    Proxy {
        /// The provider, such as https://api.anthropic.com; each request's path is appended
        #[arg(long, value_name = "URL")]
        upstream: String,
        #[command(flatten)]
        address: AddressArgs,
        /// Use this model's limits, whichever model a request names
        #[arg(short, long)]
        model: Option<String>,
    },
    /// List, show, move and clean up sessions
    #[command(subcommand)]
    Session(SessionCommand),
    /// Remove stored attachments that no session refers to
    Gc {
        /// Keep attachments that were admitted within this time
        #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_GRACE.as_secs())]
        grace: u64,
    },
    /// Check the configuration, the database and every stored attachment
    Doctor,
    /// List the models that can be used now
    Models,
    /// Print the JSON Schema of attache.json
    Schema,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Which model and session to use.
#[derive(Debug, Args)]
pub(crate) struct Target {
    /// The model, as provider/model
    #[arg(short, long)]
    pub model: Option<String>,
    /// Continue this project's latest session
    #[arg(short = 'c', long = "continue", conflicts_with = "session")]
    pub resume: bool,
    /// Continue this session
    #[arg(short, long, value_name = "ID")]
    pub session: Option<SessionId>,
}

#[derive(Debug, Args)]
pub(crate) struct PromptArgs {
    /// What to ask; @path mentions attach project files
    pub prompt: Vec<String>,
    /// Attach a path, PATH:20-60 (lines or pages), DIR/, or a file: or data: URL, and any existing files that follow
    #[arg(short, long = "file", value_name = "FILE", num_args = 1..)]
    pub files: Vec<OsString>,
    #[command(flatten)]
    pub target: Target,
    /// Expand this prompt template, with PROMPT as its arguments
    #[arg(long, value_name = "NAME")]
    pub command: Option<String>,
    /// Print one JSON event a line
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: ReadingArgs,
    /// Send only the end of text that is too long
    #[arg(long)]
    pub tail: bool,
    /// Treat @ in the prompt as plain text
    #[arg(long)]
    pub no_mentions: bool,
    /// Do not let the model read the project
    #[arg(long)]
    pub no_tools: bool,
    /// Do not attach standard input
    #[arg(long)]
    pub no_stdin: bool,
}

/// Where to listen.
#[derive(Debug, Args)]
pub(crate) struct AddressArgs {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// The port; 0 takes any free one
    #[arg(long, default_value_t = 0)]
    pub port: u16,
    /// Answer requests that are addressed to this host name too; repeatable
    #[arg(long, value_name = "NAME")]
    pub allow_host: Vec<String>,
}

#[derive(Debug, Args)]
pub(crate) struct AdmitArgs {
    /// Paths, or file: or data: URLs
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<OsString>,
    /// Also write each object into this folder, named by its digest
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Convert documents and unusual images even if attachment.convert is false
    #[arg(long)]
    pub convert: bool,
    /// Print one JSON line for each input
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum SessionCommand {
    /// List sessions, the latest first
    List {
        /// Print one JSON line for each session
        #[arg(long)]
        json: bool,
    },
    /// Print a session's messages, pending input and children
    Show {
        /// The session
        id: SessionId,
    },
    /// Print a session, with its children, images and documents' text, as one JSON document
    Export {
        /// The session
        id: SessionId,
        /// Leave attachments as references, which only this store can import
        #[arg(long)]
        no_inline: bool,
        /// Include documents as they were attached, with their hidden content and secrets
        #[arg(long, conflicts_with = "no_inline")]
        originals: bool,
    },
    /// Restore an exported session into this project
    Import {
        /// The document, or - for standard input
        file: PathBuf,
    },
    /// Replace the answered history with a summary in future requests
    Compact {
        /// The session
        id: SessionId,
        /// The model that writes the summary
        #[arg(short, long)]
        model: Option<String>,
    },
    /// Take attachments out of future requests; the record stays as it is
    #[command(group = ArgGroup::new("which").required(true))]
    Detach {
        /// The session
        id: SessionId,
        /// Ids or file names
        #[arg(value_name = "ATTACHMENT", group = "which")]
        attachments: Vec<String>,
        /// Every image
        #[arg(long, group = "which")]
        all: bool,
    },
    /// Cancel an input that has not started
    Cancel {
        /// The session
        id: SessionId,
        /// The input, as `show` lists it
        input: attache_engine::InputId,
    },
    /// Point a session and its children at their project's new place
    Move {
        /// The session
        id: SessionId,
        /// A folder in the project
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Delete a session and its children
    Delete {
        /// The session
        id: SessionId,
    },
    /// List the sessions that have been idle for a time, and delete them if told to
    Prune {
        /// How long idle
        #[arg(long, value_name = "DAYS")]
        older_than: u32,
        /// Delete them for good, and collect their attachments
        #[arg(long, requires = "yes")]
        delete: bool,
        /// Confirm --delete
        #[arg(long, requires = "delete")]
        yes: bool,
    },
}

impl Cli {
    /// Reads this process's arguments, and exits if they are wrong.
    pub(crate) fn read() -> Self {
        let matches = Self::command().get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Some(Command::Run(args) | Command::Pack { prompt: args, .. }) = &mut cli.command
            && let Some((_, matches)) = matches.subcommand()
        {
            files::separate(args, matches);
        }
        cli
    }

    /// The command line without its hidden commands, which a completion script would offer.
    pub(crate) fn visible() -> clap::Command {
        let whole = Self::command();
        clap::Command::new("attache")
            .version(env!("CARGO_PKG_VERSION"))
            .args(whole.get_arguments().cloned())
            .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned())
    }

    /// Whether a program is reading standard output, and so should find the error there too.
    pub(crate) fn wants_json(&self) -> bool {
        match &self.command {
            Some(Command::Run(prompt) | Command::Pack { prompt, .. }) => prompt.json,
            Some(
                Command::Admit(AdmitArgs { json, .. })
                | Command::Read(ReadArgs { json, .. })
                | Command::Session(SessionCommand::List { json }),
            ) => *json,
            _ => false,
        }
    }
}
