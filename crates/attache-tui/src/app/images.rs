//! Pasted images and other files, from the paste to the moment that they are sent.
//!
//! Each is read at once, then admitted, stored and fitted to the model in the background.

use std::collections::HashMap;

use attache_engine::content::{
    Admitted, Admitter, Attachment, DisplayName, Options, Progress, Report, Source,
};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::sync::Semaphore;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::preview::Preview;
use super::{App, Message};
use crate::clipboard::{self, Clip};
use crate::composer::{self, Handle, ImageId, Origin, Unit};
use crate::thumbnail::Graphics;

/// Each admission uses every core already, and a drop of many files should not take all memory.
static ADMISSIONS: Semaphore = Semaphore::const_new(2);

pub(super) type Admission = Shared<BoxFuture<'static, Result<Admitted, Report>>>;

#[derive(Default)]
pub(crate) struct Images {
    /// A deleted handle's image stays, since undo can bring the handle back.
    all: HashMap<ImageId, Pasted>,
    next_id: ImageId,
}

pub(crate) struct Pasted {
    pub name: String,
    pub preview: Option<Preview>,
    /// How far the reading of a long file has come.
    pub progress: Option<String>,
    /// What was pasted, which comes back if the image is refused.
    text: String,
    /// The file, if it is one, so that it can be converted after a refusal.
    file: Option<Attachment>,
    is_picture: bool,
    /// Whether it has left the draft in a prompt that is not yet committed.
    is_being_sent: bool,
    admission: Admission,
    /// Dropping this stops the admission. `None` once that has been done.
    wanted: Option<DropGuard>,
}

impl Images {
    pub(crate) fn get(&self, id: ImageId) -> Option<&Pasted> {
        self.all.get(&id)
    }

    pub(super) fn admission(&self, id: ImageId) -> Option<Admission> {
        self.get(id).map(|image| image.admission.clone())
    }

    pub(super) fn mark_being_sent(&mut self, draft: &[Unit], is_being_sent: bool) {
        for handle in composer::handles(draft) {
            self.all.entry(handle.id).and_modify(|pasted| pasted.is_being_sent = is_being_sent);
        }
    }

    pub(super) fn forget(&mut self, id: ImageId) {
        self.all.remove(&id);
    }
}

impl App {
    /// A paste that is wholly paths of files becomes handles. Undo gives the text back.
    pub(super) fn paste(&mut self, text: &str) {
        let pasted = self.composer.insert(composer::units(text, Origin::Pasted));
        let Some(files) = self.surroundings.host.pasted_files(text) else { return };
        let mut units = Vec::new();
        for file in &files {
            let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let text = if files.len() == 1 {
                text.trim().to_owned()
            } else {
                file.to_string_lossy().into_owned()
            };
            units.push(Unit::Handle(self.prepare(Attachment::path(file).named(&name), name, text)));
            units.extend(composer::units(" ", Origin::Pasted));
        }
        units.pop();
        self.composer.replace(pasted, units);
    }

    pub(super) fn paste_clipboard(&mut self) {
        self.refusal = None;
        let engine = self.engine.clone();
        let surroundings = self.surroundings.clone();
        self.spawn(
            async move { engine.blocking(move |_| clipboard::read(&surroundings)).await },
            |app, clip| {
                match clip {
                    Clip::Text(text) => app.paste(&text),
                    Clip::Picture { bytes, declared } => {
                        let source = Source::Clipboard { bytes, declared: declared.to_owned() };
                        let handle =
                            app.prepare(source.into(), "clipboard".to_owned(), String::new());
                        app.composer.insert(vec![Unit::Handle(handle)]);
                    }
                }
                Ok(())
            },
        );
    }

    /// The model or session has changed, and with it what the model would get.
    pub(super) fn refresh_previews(&self) {
        composer::handles(self.composer.units()).for_each(|handle| self.preview(handle.id));
    }

    /// Puts the pasted text back in place of each handle whose image was refused.
    pub(super) fn revert_refused(&mut self) {
        for (&id, image) in self
            .images
            .all
            .iter()
            .filter(|(_, image)| image.wanted.is_some())
            .filter(|(_, image)| matches!(image.admission.peek(), Some(Err(_))))
        {
            let is_its_handle =
                |unit: &Unit| matches!(unit, Unit::Handle(handle) if handle.id == id);
            while let Some(handle) = self.composer.find(is_its_handle) {
                self.composer.replace(handle, composer::units(&image.text, Origin::PathOf(id)));
            }
        }
    }

    /// Stops reading a document whose handle has gone, and starts again if undo brings it back. A
    /// picture takes a moment, and its file may not be there later, so it is left to finish.
    pub(super) fn follow_handles(&mut self) {
        let mut returned = Vec::new();
        for (&id, pasted) in self.images.all.iter_mut().filter(|(_, pasted)| !pasted.is_picture) {
            let is_needed = pasted.is_being_sent
                || composer::handles(self.composer.units()).any(|handle| handle.id == id);
            if is_needed && pasted.wanted.is_none() {
                returned.extend(pasted.file.clone().map(|file| (id, file)));
            } else if !is_needed && pasted.admission.peek().is_none() {
                pasted.wanted = None;
            }
        }
        for (id, file) in returned {
            let (admission, wanted) = self.admit(id, file);
            self.images.all.entry(id).and_modify(|pasted| {
                pasted.admission = admission;
                pasted.wanted = Some(wanted);
                pasted.progress = None;
            });
            self.preview(id);
        }
    }

    /// Turns conversion on for this draft, and tries each pasted file that was refused again.
    pub(super) fn convert(&mut self) {
        self.converts = true;
        self.refusal = None;
        let files = self.images.all.iter().filter_map(|(&id, image)| {
            Some((id, image.file.clone()?, image.name.clone(), image.text.clone()))
        });
        for (id, file, name, text) in files.collect::<Vec<_>>() {
            if let Some(path) = self
                .composer
                .find(|unit| matches!(unit, Unit::Grapheme(_, Origin::PathOf(of)) if *of == id))
            {
                let handle = Unit::Handle(self.prepare(file, name, text));
                self.composer.replace(path, vec![handle]);
            }
        }
    }

    pub(super) fn admitter(&self) -> Admitter {
        let options = Options { convert: self.converts.then_some(true), ..Options::default() };
        self.open.workspace.admitter.clone().with(options)
    }

    fn prepare(&mut self, attachment: Attachment, name: String, text: String) -> Handle {
        let (file, is_picture) = match &attachment.source {
            Source::Path { path, .. } => {
                (Some(attachment.clone()), Admitter::looks_like_picture(path))
            }
            _ => (None, true),
        };
        let document = (!is_picture).then(|| DisplayName::new(&name).as_str().into());
        let id = self.images.next_id;
        self.images.next_id += 1;
        let (admission, wanted) = self.admit(id, attachment);
        let pasted = Pasted {
            name,
            preview: None,
            progress: None,
            text,
            file,
            is_picture,
            is_being_sent: false,
            admission,
            wanted: Some(wanted),
        };
        self.images.all.insert(id, pasted);
        self.preview(id);
        Handle { id, document }
    }

    /// The admission, and the guard whose drop stops it.
    fn admit(&self, id: ImageId, attachment: Attachment) -> (Admission, DropGuard) {
        let unwanted = CancellationToken::new();
        let wanted = unwanted.clone().drop_guard();
        let messages = self.messages.clone();
        let show_progress = move |Progress { done, total, unit, .. }: Progress<'_>| {
            let total = total.map(|total| format!(" of {total}")).unwrap_or_default();
            let progress = Some(format!("{done}{total} {unit}"));
            // The receiver is gone only when the client has quit.
            let _ = messages.send(Message::apply(move |app| {
                app.images.all.entry(id).and_modify(|pasted| pasted.progress = progress);
            }));
        };
        let admitter = self
            .admitter()
            .on_reading(show_progress)
            .interrupted_by(move || unwanted.is_cancelled());
        let engine = self.engine.clone();
        let admission = async move {
            let (loaded, admitter) =
                engine.blocking(move |_| (admitter.load(attachment), admitter)).await;
            let _slot = ADMISSIONS.acquire().await;
            Ok(engine.blocking(move |_| admitter.admit_loaded(loaded?)).await?)
        };
        (admission.boxed().shared(), wanted)
    }

    fn preview(&self, id: ImageId) {
        let Some(admission) = self.images.admission(id) else { return };
        let engine = self.engine.clone();
        let session = self.open.session.clone();
        let model = self.model.clone();
        // Half blocks are nothing but colour.
        let graphics = Some(self.surroundings.graphics)
            .filter(|graphics| self.surroundings.colour || *graphics != Graphics::HalfBlocks);
        let started = admission.clone();
        let work = async move {
            let admitted = admission.await?;
            let route = engine.route_or_example(model.as_deref(), Some(&session))?;
            let request = engine.preview(&session.project, &admitted, &route).await?;
            Ok(engine.blocking(move |_| Preview::new(&admitted, &request, graphics)).await)
        };
        self.spawn(work.map(Ok), move |app, preview: Result<_, Report>| {
            let is_current =
                |pasted: &Pasted| pasted.wanted.is_some() && pasted.admission.ptr_eq(&started);
            if !app.images.get(id).is_some_and(is_current) {
                return Ok(());
            }
            app.revert_refused();
            let preview = preview?;
            app.images.all.entry(id).and_modify(|image| image.preview = Some(preview));
            app.learn_vision();
            Ok(())
        });
    }

    /// Asks a local server whether its model takes images, now that it matters.
    fn learn_vision(&self) {
        let Some(route) = self.route.clone().ok().filter(|route| route.vision.is_none()) else {
            return;
        };
        let engine = self.engine.clone();
        self.spawn(async move { Ok(engine.discover(route, true).await?) }, |app, learned| {
            app.route
                .iter_mut()
                .filter(|route| route.id() == learned.id())
                .for_each(|route| route.vision = learned.vision);
            Ok(())
        });
    }
}
