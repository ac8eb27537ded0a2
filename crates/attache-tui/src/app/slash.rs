//! The commands that start with a slash.

use std::fs::OpenOptions;
use std::io::BufWriter;

use attache_engine::content::{Code, Report, human_bytes, text_tokens};
use attache_engine::{AttachmentInfo, ExportContents, Session, SessionQuery, Workspace};
use futures_util::FutureExt;

use super::App;
use super::dialog::Choice;
use super::open_session::Activity;
use crate::menu::Row;
use crate::transcript::{describe, summary};

const COMMANDS: [(&str, &str); 9] = [
    ("/attachments", "list this session's attachments, and detach one"),
    ("/compact", "summarise the history to make room"),
    ("/export", "save this session as JSON, to the path given or here"),
    ("/help", "list keys and commands"),
    ("/model", "choose a model, or name one"),
    ("/new", "start a new session"),
    ("/pending", "cancel a prompt that is waiting"),
    ("/quit", "leave"),
    ("/sessions", "open an earlier session, or a child of this one"),
];

const KEYS: [(&str, &str); 11] = [
    ("Enter", "send; during a turn, queue"),
    ("Ctrl+S", "send into the running turn"),
    ("Esc", "interrupt the turn"),
    ("Ctrl+J, Alt+Enter", "new line"),
    ("Ctrl+O", "convert files, if attachment.convert is off"),
    ("Ctrl+V, Alt+V", "paste an image or file from the clipboard"),
    ("@", "mention a project file"),
    ("Ctrl+Z", "undo; turns a pasted file back into its path"),
    ("Up, Down", "earlier prompts"),
    ("PageUp, PageDown", "scroll"),
    ("Ctrl+C", "clear the draft, interrupt, or leave"),
];

const MAX_SESSIONS: u32 = 500;

fn row<T>(label: impl Into<String>, detail: impl Into<String>, value: T) -> Row<T> {
    Row { label: label.into(), detail: detail.into(), value }
}

/// Every command, the project's own included, with the text that begins it.
pub(super) fn rows(workspace: &Workspace) -> Vec<Row<String>> {
    let custom = workspace.commands.iter().map(|(name, command)| {
        (format!("/{name}"), command.description.as_deref().unwrap_or_default())
    });
    let all = COMMANDS.into_iter().map(|(name, purpose)| (name.to_owned(), purpose)).chain(custom);
    all.map(|(name, purpose)| row(&name, purpose, format!("{name} "))).collect()
}

pub(super) fn is_builtin(name: &str) -> bool {
    COMMANDS.iter().any(|(command, _)| command[1..] == *name)
}

impl App {
    pub(super) fn run_slash(&mut self, name: &str, argument: &str) -> Result<(), Report> {
        match name {
            "attachments" => self.list_attachments()?,
            "compact" => self.compact(),
            "export" => self.export(argument),
            "help" => {
                let commands = rows(&self.open.workspace)
                    .into_iter()
                    .map(|command| row(command.label, command.detail, Choice::Nothing));
                self.offer(
                    "Help",
                    KEYS.into_iter()
                        .map(|(key, purpose)| row(key, purpose, Choice::Nothing))
                        .chain(commands)
                        .collect(),
                );
            }
            "model" if argument.is_empty() => self.list_models(),
            "model" => self.choose(Choice::Model(argument.to_owned()))?,
            "new" => self.switch_to(self.engine.begin_session(self.engine.project())?)?,
            "pending" => {
                let rows =
                    self.open.pending.iter().map(|input| {
                        row(summary(&input.parts), "", Choice::Cancel(input.id.clone()))
                    });
                self.offer("Pending · Enter cancels", rows.collect());
            }
            "quit" => self.has_quit = true,
            "sessions" => self.list_sessions()?,
            _ => {
                return Err(Report::new(
                    Code::NotFound,
                    format!("there is no command /{name}"),
                    "see /help, or start with a space to send it as text",
                ));
            }
        }
        self.composer.replace_all(Vec::new());
        Ok(())
    }

    fn list_attachments(&mut self) -> Result<(), Report> {
        let route =
            self.engine.route_or_example(self.model.as_deref(), Some(&self.open.session))?;
        let describe_cost = |AttachmentInfo { part, detached, .. }: &AttachmentInfo| {
            if *detached {
                return "detached".to_owned();
            }
            let text_bytes =
                if part.as_image().is_some() { 0 } else { part.to_text().len() as u64 };
            let pictures =
                part.as_document().into_iter().flat_map(|document| document.view.pictures());
            let pieces = part.as_image().into_iter().chain(pictures).flat_map(|image| {
                if image.tiles.is_empty() {
                    std::slice::from_ref(&image.attachment)
                } else {
                    &image.tiles
                }
            });
            let mut bytes = text_bytes;
            let mut tokens = text_tokens(text_bytes);
            for piece in pieces {
                bytes += piece.encoded_bytes;
                tokens += route.image_tokens.estimate(piece.width, piece.height);
            }
            format!("{} · ~{tokens} tokens", human_bytes(bytes))
        };
        let attachments = self.engine.attachments(&self.open.session.id)?;
        let rows = attachments.iter().rev().map(|info| {
            row(
                describe(&info.part).unwrap_or_default(),
                describe_cost(info),
                Choice::Detach(info.position),
            )
        });
        self.offer("Attachments · Enter detaches", rows.collect());
        Ok(())
    }

    fn list_models(&self) {
        let engine = self.engine.clone();
        self.spawn(async move { Ok(engine.models().await) }, |app, models| {
            if models.is_empty() {
                return Err(attache_engine::ProviderError::NoModel.into());
            }
            let input = |vision| if vision == Some(true) { "text, image" } else { "text" };
            app.offer(
                "Models",
                models
                    .into_iter()
                    .map(|model| {
                        row(&model.id, input(model.vision), Choice::Model(model.id.clone()))
                    })
                    .collect(),
            );
            Ok(())
        });
    }

    fn list_sessions(&mut self) -> Result<(), Report> {
        let engine = &self.engine;
        let open = &self.open.session;
        let parent = open.parent.as_ref().map(|id| engine.session(id)).transpose()?;
        let children = engine
            .sessions(&SessionQuery { parent: Some(open.id.clone()), ..SessionQuery::default() })?;
        let others = engine.sessions(&SessionQuery {
            project: Some(open.project.clone()),
            limit: Some(MAX_SESSIONS),
            ..SessionQuery::default()
        })?;
        let describe = |session: Session| {
            let relation = if session.id == open.id {
                "open"
            } else if session.parent.as_ref() == Some(&open.id) {
                "child of this session"
            } else if open.parent.as_ref() == Some(&session.id) {
                "parent of this session"
            } else {
                session.model.as_deref().unwrap_or_default()
            };
            row(&session.title, relation, Choice::Session(session.clone()))
        };
        let others = others.into_iter().filter(|session| open.parent.as_ref() != Some(&session.id));
        let rows = parent.into_iter().chain(children).chain(others).map(describe).collect();
        self.offer("Sessions", rows);
        Ok(())
    }

    fn compact(&mut self) {
        let engine = self.engine.clone();
        let session = self.open.session.id.clone();
        let model = self.model.clone();
        self.open.activity.get_or_insert(Activity::Compacting);
        self.spawn(
            async move { engine.compact(&session, model.as_deref()).await }.map(Ok),
            |app, compacted| {
                app.open.activity.take_if(|activity| *activity == Activity::Compacting);
                if compacted?.is_none() {
                    app.note("there is nothing to compact");
                }
                Ok(())
            },
        );
    }

    fn export(&self, path: &str) {
        let engine = self.engine.clone();
        let session = self.open.session.id.clone();
        let name = if path.is_empty() { format!("{session}.json") } else { path.to_owned() };
        let path = self.surroundings.host.cwd.join(&name);
        let export = move |engine: &attache_engine::Engine| {
            let mut options = OpenOptions::new();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let file = options.write(true).create_new(true).open(&path);
            let file = file.map_err(|error| {
                Report::new(
                    Code::IoError,
                    format!("cannot create {name}: {}", error.kind()),
                    "give another path",
                )
            })?;
            engine
                .export(&session, ExportContents::Visible, &mut BufWriter::new(file))
                .inspect_err(|_| drop(std::fs::remove_file(&path)))?;
            Ok(name)
        };
        self.spawn(async move { engine.blocking(export).await }, |app, name| {
            app.note(format!("exported to {name}"));
            Ok(())
        });
    }
}
