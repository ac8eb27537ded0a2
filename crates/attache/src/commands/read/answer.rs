//! What `attache read` prints: Markdown that names each picture by the file it was written to.

use std::fs;
use std::path::PathBuf;

use attache_content::image::{self, Encoded, Policy};
use attache_content::{
    Admitted, Block, Code, Format, ImagePart, ImageRef, Notice, Part, Reading, Report, Selection,
    Sight,
};
use serde::Serialize;

use super::cache::Cache;
use super::command_line;
use crate::cli::ReadArgs;
use crate::output::{self, Result};
use crate::picture_files;

/// Enough of a digest to tell a file's pictures apart.
const DIGEST_DIGITS: usize = 12;

/// The object of `--json`.
#[derive(Default, Serialize)]
pub(super) struct Answer {
    pub text: String,
    pub pictures: Vec<Picture>,
    pub notices: Vec<Notice>,
}

#[derive(Serialize)]
pub(super) struct Picture {
    path: String,
    label: String,
    width: u32,
    height: u32,
}

impl Answer {
    pub(super) fn print(&self, json: bool) -> Result<()> {
        if json {
            return output::json_line(self);
        }
        output::text(&self.text)?;
        self.notices.iter().for_each(output::notice);
        Ok(())
    }
}

/// Turns a reading into an answer, and its pictures into files.
pub(super) struct Writer<'a> {
    args: &'a ReadArgs,
    cache: &'a Cache,
    policy: &'a Policy,
    content: &'a Admitted,
    answer: Answer,
    /// Whether the text ends in a line of ours, which the file's words must not run into.
    is_after_paragraph: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn write(
        reading: &'a Reading,
        args: &'a ReadArgs,
        cache: &'a Cache,
        policy: &'a Policy,
    ) -> Result<Answer> {
        let content = &reading.content;
        // That a file was converted is no news to someone who asked to read it.
        let notices = content.notices.iter().filter(|notice| notice.code != Code::Converted);
        let answer = Answer { notices: notices.cloned().collect(), ..Answer::default() };
        let mut writer = Self { args, cache, policy, content, answer, is_after_paragraph: false };
        let Some((file, enclosures)) = content.parts.split_first() else {
            return Ok(writer.answer);
        };
        writer.push_part(file, "", reading.next)?;
        let container = file.name().unwrap_or_default();
        for part in enclosures {
            let path = part.project_path().unwrap_or_default();
            let member = path.strip_prefix(&container).unwrap_or_default();
            // An animation's other frames follow its first, and are no attachment of it.
            if !file.is_image() {
                writer
                    .push_paragraph(&format!("[Attachment: {}]", part.name().unwrap_or_default()));
            }
            let next = part.as_document().and_then(|document| document.view.next);
            writer.push_part(part, member, next)?;
        }
        Ok(writer.answer)
    }

    /// `member` is where the part lies inside the file that was named.
    fn push_part(&mut self, part: &Part, member: &str, next: Option<Selection>) -> Result<()> {
        let extent = match part {
            Part::Document(document) => {
                for block in &document.view.blocks {
                    match block {
                        Block::Text { text } => self.push_text(text),
                        Block::Picture(picture) => self.push_image(picture)?,
                    }
                }
                Some(format!("{}, {}", document.kind, document.view.extent))
            }
            Part::File(file) => {
                self.push_text(&file.text);
                file.extent.map(|extent| extent.to_string())
            }
            Part::Image(image) => return self.push_image(image),
            other => {
                self.push_text(&other.to_text());
                None
            }
        };
        if let Some(extent) = extent.filter(|_| !self.args.all || next.is_some()) {
            let name = part.name().unwrap_or_default();
            let next = next.map(|next| command_line::for_part(self.args, member, next));
            let next = next.map(|command| format!(". Next: {command}")).unwrap_or_default();
            self.push_paragraph(&format!("[{name}: {extent}{next}]"));
        }
        Ok(())
    }

    fn push_image(&mut self, image: &ImagePart) -> Result<()> {
        let label = match &image.description {
            Some(description) if image.page => description.clone(),
            _ => image.attachment.filename.to_string(),
        };
        self.push_picture(&image.attachment, image.transparent, label.clone())?;
        for (number, tile) in (1..).zip(&image.tiles) {
            let label = format!("{label}, tile {number} of {}", image.tiles.len());
            self.push_picture(tile, image.transparent, label)?;
        }
        Ok(())
    }

    fn push_picture(&mut self, picture: &ImageRef, transparent: bool, label: String) -> Result<()> {
        let stored = self.content.object(picture.id).unwrap_or_default();
        let flat = transparent.then(|| flattened(stored, self.policy)).transpose()?;
        let (bytes, format, size) = match &flat {
            Some(flat) => (flat.bytes.as_slice(), flat.format, flat.size),
            None => (stored, picture.media_type, picture.size()),
        };
        let path = self.save(picture, format, bytes)?.to_string_lossy().into_owned();
        self.push_paragraph(&markdown_image(&label, &path));
        self.answer.pictures.push(Picture { path, label, width: size.width, height: size.height });
        Ok(())
    }

    fn push_text(&mut self, text: &str) {
        if std::mem::take(&mut self.is_after_paragraph) && !text.starts_with('\n') {
            self.answer.text.push('\n');
        }
        self.answer.text += text;
    }

    fn push_paragraph(&mut self, line: &str) {
        let text = &mut self.answer.text;
        while !text.is_empty() && !text.ends_with("\n\n") {
            text.push('\n');
        }
        text.extend([line, "\n"]);
        self.is_after_paragraph = true;
    }

    /// The digest in its name keeps one part's pictures from replacing another's, or an original.
    fn save(&self, picture: &ImageRef, format: Format, bytes: &[u8]) -> Result<PathBuf> {
        let stem = picture_files::stem(&picture.filename);
        let digest = &picture.id.hex()[..DIGEST_DIGITS];
        let name = format!("{stem}-{digest}.{}", format.extension());
        let Some(folder) = &self.args.out else {
            return self.cache.write(&name, bytes).map_err(|error| {
                let message = format!("cannot write a picture into the cache: {}", error.kind());
                Report::new(
                    Code::IoError,
                    message,
                    "name a folder with --out, or set XDG_CACHE_HOME",
                )
            });
        };
        let path = folder.join(name);
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes)).map_err(|error| {
            output::io_failure(format_args!("write into {}", folder.display()), &error)
        })?;
        Ok(path)
    }
}

/// Whoever is handed the file may drop its alpha, and then see black lines on black.
fn flattened(stored: &[u8], policy: &Policy) -> Result<Encoded> {
    Ok(image::derive(stored, policy, &Sight::of_admitted(policy).policy)?)
}

/// A caption is the document's own text, and must not end the link or start another.
fn markdown_image(label: &str, path: &str) -> String {
    let label = label.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    if path.contains([' ', '(', ')']) {
        format!("![{label}](<{path}>)")
    } else {
        format!("![{label}]({path})")
    }
}
