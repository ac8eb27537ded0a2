//! The log that `ATTACHE_LOG` turns on.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;

use attache_content::{Code, Report};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

use crate::config;
use crate::output::{Result, io_failure};

const FILE_NAME: &str = "attache.log";
/// What the name of each of our crates starts with.
const OUR_CRATES: &str = "attache";

pub(crate) enum Destination {
    StandardError,
    /// For the terminal client, whose screen a line on standard error would spoil.
    DataFolder,
}

/// Does nothing unless `ATTACHE_LOG` is set.
pub(crate) fn start(destination: Destination) -> Result<()> {
    let Some(filter) = config::variable("ATTACHE_LOG") else { return Ok(()) };
    let wanted = parse_filter(&filter)?;
    let writer = match destination {
        Destination::StandardError => BoxMakeWriter::new(io::stderr),
        Destination::DataFolder => BoxMakeWriter::new(
            open_private(&config::data_folder()?)
                .map_err(|error| io_failure(format_args!("open {FILE_NAME}"), &error))?,
        ),
    };
    // Dependencies log bodies and headers, so no filter may turn them on.
    let only_ours = filter_fn(|metadata| metadata.target().starts_with(OUR_CRATES));
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(only_ours).with(wanted).init();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
    Ok(())
}

fn parse_filter(filter: &str) -> Result<Targets> {
    let refuse = |reason: String| {
        Report::new(
            Code::InvalidConfig,
            format!("ATTACHE_LOG is not a filter: {reason}"),
            "give a level such as debug, or a crate and a level such as attache_engine=trace",
        )
    };
    let wanted = filter.trim().parse::<Targets>().map_err(|error| refuse(error.to_string()))?;
    // Any unknown word parses as the name of a crate.
    let names_ours = wanted.iter().any(|(target, _)| target.starts_with(OUR_CRATES));
    if wanted.default_level().is_none() && !names_ours {
        return Err(refuse(format!("{filter:?} names no level and none of Attaché's crates")));
    }
    Ok(wanted)
}

fn open_private(data_folder: &Path) -> io::Result<File> {
    let mut folder = DirBuilder::new();
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    folder.recursive(true).create(data_folder)?;
    file.create(true).append(true).open(data_folder.join(FILE_NAME))
}
