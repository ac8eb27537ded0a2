//! Gathers the engine's settings from the environment and the configuration files.

mod commands;
mod document;
mod environment;
mod file;
mod guard;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use attache_content::{Code, Project, Report};
use attache_engine::{ProjectSettings, Settings};
use attache_wire::Catalogue;
use encoding_rs::Encoding;

use self::document::Document;
use self::environment::Locations;
use self::file::ConfigFile;
use self::guard::Owner;
use crate::output::{Result, io_failure};
use crate::parser;

pub(crate) use self::environment::variable;

const FILE_NAMES: [&str; 2] = ["attache.json", "attache.jsonc"];

/// The user's configuration, then the project's. Both are checked before anything else happens.
pub(crate) fn settings() -> Result<Settings> {
    let locations = Locations::find()?;
    let project = std::env::current_dir().and_then(|folder| Project::around(&folder));
    let project = project.map_err(|error| io_failure("open the current folder", &error))?;
    let mut settings =
        Settings { database: locations.database, ..Settings::new(locations.data, project.root()) };

    let mut catalogue = Catalogue::builtin().with(environment::base_urls());
    let mut user = ProjectSettings::default();
    user.rules.conversion.parser = parser::child_process().map(|child| Arc::new(child) as _);
    user.commands.extend(
        locations
            .config_dir
            .iter()
            .map(|folder| commands::load(folder, None))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten(),
    );
    let user_files = match locations.config_file {
        Some(named) => vec![named],
        None => locations.config_dir.as_deref().map(existing_files).unwrap_or_default(),
    };
    for path in &user_files {
        let file = ConfigFile::load(&Document::read(path)?, Owner::User, &mut user)?;
        settings.model = file.model.or(settings.model);
        catalogue = catalogue.with(file.provider.unwrap_or_default());
    }
    settings.model = variable("ATTACHE_MODEL").or(settings.model);
    settings.keys = environment::keys(&catalogue);
    settings.catalogue = catalogue;

    let load = move |root: &Path| project_settings(root, user.clone(), &user_files);
    let root = project.root().to_owned();
    let own = load(project.root())?;
    settings.load_project =
        Arc::new(move |other| if other == root { Ok(own.clone()) } else { load(other) });
    Ok(settings)
}

pub(crate) fn data_folder() -> Result<PathBuf> {
    Ok(Locations::find()?.data)
}

/// The JSON Schema of a configuration file.
pub(crate) fn schema() -> String {
    serde_json::to_string_pretty(&schemars::schema_for!(ConfigFile)).expect("a schema is JSON")
}

/// The encoding with one of the labels that browsers know.
pub(crate) fn encoding_named(label: &str) -> std::result::Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        "it is not the label of an encoding, as windows-1252, shift_jis, gbk and utf-16le are"
            .to_owned()
    })
}

fn project_settings(
    root: &Path,
    mut settings: ProjectSettings,
    user_files: &[PathBuf],
) -> Result<ProjectSettings> {
    settings.commands.extend(commands::load(&root.join(".attache"), Some(root))?);
    let real = |path: &PathBuf| path.canonicalize().ok();
    // A file that the user has named as their own is theirs, wherever it lies.
    for path in existing_files(root)
        .iter()
        .filter(|path| !user_files.iter().any(|own| real(own) == real(path)))
    {
        ConfigFile::load(&Document::read(path)?, Owner::Project, &mut settings)?;
    }
    Ok(settings)
}

fn existing_files(folder: &Path) -> Vec<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).filter(|path| path.exists()).collect()
}

fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Report {
    Report::new(Code::InvalidConfig, message, hint)
}
