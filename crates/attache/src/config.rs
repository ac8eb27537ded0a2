//! Gathers the engine's settings from the environment and the configuration files.

mod commands;
mod document;
mod environment;
mod file;
mod guard;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use attache_content::{Code, Project, Report, Rules};
use attache_engine::{ProjectSettings, Settings};
use attache_wire::Catalogue;
use encoding_rs::Encoding;

use self::document::Document;
use self::environment::{Locations, UserFiles};
use self::file::ConfigFile;
use self::guard::Owner;
use crate::output::{Result, io_failure};
use crate::parser;

pub(crate) use self::environment::{cache_folder, variable};

const FILE_NAMES: [&str; 2] = ["attache.json", "attache.jsonc"];

/// The user's configuration, then the project's. Both are checked before anything else happens.
pub(crate) fn settings() -> Result<Settings> {
    let locations = Locations::find()?;
    let project = current_project()?;
    let mut settings =
        Settings { database: locations.database, ..Settings::new(locations.data, project.root()) };

    let mut catalogue = Catalogue::builtin().with(environment::base_urls());
    let mut user = defaults();
    let UserFiles { folder, files: user_files } = UserFiles::find();
    if let Some(folder) = folder {
        user.commands.extend(commands::load(&folder, None)?);
    }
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

/// The project and its rules, for a command that needs no model and no data folder.
pub(crate) fn project_rules() -> Result<(Project, Rules)> {
    let project = current_project()?;
    let mut settings = defaults();
    let user_files = UserFiles::find().files;
    for path in &user_files {
        ConfigFile::load(&Document::read(path)?, Owner::User, &mut settings)?;
    }
    load_project_files(project.root(), &mut settings, &user_files)?;
    Ok((project, settings.rules))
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

fn current_project() -> Result<Project> {
    let project = std::env::current_dir().and_then(|folder| Project::around(&folder));
    project.map_err(|error| io_failure("open the current folder", &error))
}

fn defaults() -> ProjectSettings {
    let mut settings = ProjectSettings::default();
    settings.rules.conversion.parser = parser::child_process().map(|child| Arc::new(child) as _);
    settings
}

fn project_settings(
    root: &Path,
    mut settings: ProjectSettings,
    user_files: &[PathBuf],
) -> Result<ProjectSettings> {
    settings.commands.extend(commands::load(&root.join(".attache"), Some(root))?);
    load_project_files(root, &mut settings, user_files)?;
    Ok(settings)
}

fn load_project_files(
    root: &Path,
    settings: &mut ProjectSettings,
    user_files: &[PathBuf],
) -> Result<()> {
    let real = |path: &PathBuf| path.canonicalize().ok();
    // A file that the user has named as their own is theirs, wherever it lies.
    for path in existing_files(root)
        .iter()
        .filter(|path| !user_files.iter().any(|own| real(own) == real(path)))
    {
        ConfigFile::load(&Document::read(path)?, Owner::Project, settings)?;
    }
    Ok(())
}

fn existing_files(folder: &Path) -> Vec<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).filter(|path| path.exists()).collect()
}

fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Report {
    Report::new(Code::InvalidConfig, message, hint)
}
