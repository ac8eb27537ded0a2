//! Prompt templates in Markdown files.

use std::collections::BTreeMap;
use std::path::Path;

use attache_content::Project;
use attache_engine::Command;

use super::document::Document;
use crate::output::Result;

/// The templates in `command/` or `commands/` below `folder`, named by their path without `.md`.
/// A project's must really lie in `confine_to`, or a link could make a template of any file.
pub(super) fn load(folder: &Path, confine_to: Option<&Path>) -> Result<BTreeMap<String, Command>> {
    let mut commands = BTreeMap::new();
    for base in ["command", "commands"].map(|name| folder.join(name)) {
        let inside = |root: &Path| {
            base.canonicalize()
                .is_ok_and(|real| root.canonicalize().is_ok_and(|root| real.starts_with(root)))
        };
        if !base.is_dir() || !confine_to.is_none_or(inside) {
            continue;
        }
        for entry in Project::walker(&base)
            .standard_filters(false)
            .follow_links(confine_to.is_none())
            .build()
            .flatten()
        {
            let relative = entry.path().strip_prefix(&base).ok().and_then(Path::to_str);
            if let Some(name) = relative.and_then(|path| path.strip_suffix(".md"))
                && entry.file_type().is_some_and(|kind| kind.is_file())
            {
                commands
                    .insert(name.replace('\\', "/"), parse(&Document::read(entry.path())?.text));
            }
        }
    }
    Ok(commands)
}

/// Of the front matter, only a one-line `description` is used.
fn parse(text: &str) -> Command {
    let (front, template) =
        text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).unwrap_or(("", text));
    let description = front.lines().find_map(|line| line.strip_prefix("description:"));
    Command {
        template: template.trim().to_owned(),
        description: description.map(|text| text.trim().trim_matches(['"', '\'']).to_owned()),
    }
}
