//! From Enter to the engine's inbox. A draft that is refused on the way comes back whole.

use attache_engine::content::{Admitted, Code, Report};
use attache_engine::{Command, Delivery, InputId, Submission};
use futures_util::FutureExt;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::App;
use super::slash::is_builtin;
use crate::composer::{self, Origin, Unit};

/// Keeps prompts in the order of their Enter, however long each takes to prepare.
#[derive(Default)]
pub(crate) struct Outbox {
    /// Closes once the latest prompt has been committed or refused.
    latest: Option<oneshot::Receiver<()>>,
    /// One for each prompt, which is cancelled once its preparation has ended or is to stop.
    preparations: Vec<CancellationToken>,
}

impl Outbox {
    pub(crate) fn is_preparing(&self) -> bool {
        self.preparations.iter().any(|preparation| !preparation.is_cancelled())
    }

    /// Each prompt that is still being prepared goes back to the draft.
    pub(super) fn stop(&mut self) {
        self.preparations.drain(..).for_each(|preparation| preparation.cancel());
    }

    fn begin(&mut self) -> CancellationToken {
        let preparation = CancellationToken::new();
        self.preparations.retain(|earlier| !earlier.is_cancelled());
        self.preparations.push(preparation.clone());
        preparation
    }
}

impl App {
    pub(super) fn submit(&mut self, delivery: Delivery) {
        let (text, _) = composer::prompt_text(self.composer.units());
        if text.trim().is_empty() {
            return;
        }
        self.refusal = None;
        let is_typed =
            matches!(self.composer.units().first(), Some(Unit::Grapheme(_, Origin::Typed)));
        // A typed path also starts with a slash.
        let slash = text
            .strip_prefix('/')
            .filter(|_| is_typed)
            .map(|rest| rest.split_once(char::is_whitespace).unwrap_or((rest, "")));
        match slash.map(|(name, arguments)| {
            (name, arguments.trim(), self.open.workspace.commands.get(name))
        }) {
            Some((name, arguments, _)) if is_builtin(name) => {
                self.attempt(|app| app.run_slash(name, arguments))
            }
            Some((_, _, Some(command))) => self.send(delivery, Some(command.clone())),
            Some((name, arguments, None))
                if !name.contains(['/', '.']) && !std::path::Path::new("/").join(name).exists() =>
            {
                self.attempt(|app| app.run_slash(name, arguments));
            }
            _ => self.send(delivery, None),
        }
    }

    fn send(&mut self, delivery: Delivery, command: Option<Command>) {
        let draft = self.composer.take();
        let (text, typed) = composer::prompt_text(&draft);
        self.images.mark_being_sent(&draft, true);
        // Images go first, so that a TIFF that goes by its name cannot take the number of one.
        let mut handles: Vec<_> = composer::handles(&draft).collect();
        handles.sort_by_key(|handle| handle.document.is_some());
        let admissions: Vec<_> =
            handles.iter().map(|handle| self.images.admission(handle.id)).collect();
        let engine = self.engine.clone();
        let session = self.open.session.id.clone();
        let model = self.model.clone();
        let preparation = self.outbox.begin();
        let stopped = preparation.clone();
        let admitter = self.admitter().interrupted_by(move || stopped.is_cancelled());
        self.converts = false;
        let (done, latest) = oneshot::channel();
        let earlier = self.outbox.latest.replace(latest);
        self.open.transcript.follow();

        let prepare = async move {
            futures_util::future::join_all(earlier).await;
            let mut prompt = Admitted::default();
            for admission in admissions {
                let sent = || {
                    Report::new(
                        Code::NotFound,
                        "that file has been sent already",
                        "delete its handle and paste it again",
                    )
                };
                prompt.extend(admission.ok_or_else(sent)?.await?);
            }
            let words = engine.blocking(move |_| match command {
                Some(command) => {
                    let arguments = |text: &str| {
                        text.split_once(char::is_whitespace).unwrap_or_default().1.to_owned()
                    };
                    command.prompt_as_typed(
                        &admitter,
                        &arguments(&text),
                        &arguments(&typed),
                        Vec::new(),
                    )
                }
                None => Ok(admitter.admit_all(admitter.mentions(&typed)?)?.with_text(&text)),
            });
            prompt.extend(words.await?);
            Ok::<_, Report>(prompt)
        };
        let engine = self.engine.clone();
        let work = async move {
            let _done = done;
            let _end_preparation = preparation.clone().drop_guard();
            let prompt = preparation.run_until_cancelled(prepare).await.unwrap_or_else(|| {
                Err(Report::new(Code::Interrupted, "the prompt was not sent", "Enter sends it"))
            })?;
            let input = engine
                .submit(&session, Submission { delivery, model, ..Submission::new(prompt) })
                .await?;
            Ok((session, input))
        };
        self.spawn(work.map(Ok), move |app, result: Result<(_, InputId), Report>| match result {
            Ok((session, input)) => {
                app.remember(draft);
                app.spawn(app.engine.run(&session, &input).map(|outcome| Ok(outcome?)), |_, _| {
                    Ok(())
                });
                Ok(())
            }
            Err(report) => {
                app.images.mark_being_sent(&draft, false);
                app.composer.replace(0..0, draft);
                app.revert_refused();
                Err(report)
            }
        });
    }

    /// A handle alone could not bring its image back, so prompts with one are not recalled.
    fn remember(&mut self, draft: Vec<Unit>) {
        composer::handles(&draft).for_each(|handle| self.images.forget(handle.id));
        if composer::handles(&draft).next().is_none() {
            self.open.recall.prompts.push(draft);
        }
        self.open.recall.back = 0;
    }
}
