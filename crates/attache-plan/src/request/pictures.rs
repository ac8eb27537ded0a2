//! The images of a conversation while a request is being planned.

use attache_image::ImageError;
use attache_model::{
    Conversation, DisplayName, Explain, ImagePart, ImageRef, InlinePart, Message, Notice, Part,
    Position,
};
use attache_wire::{Route, base64_len};

use super::layout::{Layout, Sizing};
use super::rendition::{Renderer, Rendition};
use super::text_only::TextOnly;
use super::{RequestError, SentImage};
use crate::notice;
use crate::plan::{Change, Load, Rank, Room};

/// The images that may be sent, oldest first. Those that are labels already are not among them.
pub(super) struct Pictures<'a>(Vec<Picture<'a>>);

pub(super) struct Picture<'a> {
    position: Position,
    name: DisplayName,
    pixels: Pixels<'a>,
    rank: Rank,
    /// How it was last sent.
    before: Sizing,
    sizing: Sizing,
    pub state: State,
}

enum Pixels<'a> {
    Stored(&'a ImagePart),
    Inline(&'a InlinePart),
}

pub(super) enum State {
    Unread,
    Shown { pieces: Vec<Rendition>, flattened: bool },
    Label,
    Undecodable(ImageError),
}

impl<'a> Pictures<'a> {
    pub(super) fn find(conversation: &'a Conversation, layout: &Layout, route: &Route) -> Self {
        let entries = &conversation.entries;
        let last_answer =
            entries.iter().rfind(|entry| matches!(entry.message, Message::Assistant { .. }));
        let mut pictures = Vec::new();
        for entry in entries {
            if entry.failed || layout.elided.contains(&entry.seq) {
                continue;
            }
            let is_seen = last_answer.is_some_and(|answer| entry.seq < answer.seq);
            let rank = match entry.message {
                _ if entry.seq < conversation.turn_start => Rank::Older,
                Message::User { .. } if is_seen => Rank::SeenPrompt,
                Message::User { .. } => Rank::Prompt,
                _ if is_seen => Rank::Older,
                _ => Rank::ToolOutput,
            };
            let documents = TextOnly::in_entry(entry, route);
            for (position, part) in entry.parts() {
                let is_left_out = conversation.detached.contains(&position)
                    || documents.iter().any(|document| document.pages.contains(&position));
                if is_left_out {
                    continue;
                }
                let Some(sizing) = layout.sizing(position) else { continue };
                let (pixels, name) = match part {
                    Part::Image(image) => {
                        (Pixels::Stored(image), image.attachment.filename.clone())
                    }
                    Part::Inline { row } if part.is_image() => {
                        (Pixels::Inline(row), row.name().unwrap_or_default())
                    }
                    _ => continue,
                };
                pictures.push(Picture {
                    position,
                    name,
                    pixels,
                    rank,
                    before: sizing,
                    sizing,
                    state: State::Unread,
                });
            }
        }
        Self(pictures)
    }

    pub(super) fn check_vision(&self, route: &Route) -> Result<(), RequestError> {
        let Some(newest) = self.0.last().filter(|_| route.vision != Some(true)) else {
            return Ok(());
        };
        let model = route.id();
        let name = newest.name.clone();
        let in_history = !newest.rank.is_prompt();
        Err(match newest.pixels {
            Pixels::Stored(image) if image.page && !in_history => {
                RequestError::Scan { model, name }
            }
            _ => RequestError::UnsupportedCapability { model, name, in_history },
        })
    }

    /// Reads images from the newest back. Once `room` is overfull the older ones must give way
    /// whatever their size, so they are never read.
    pub(super) fn render(
        &mut self,
        renderer: &Renderer<'_>,
        room: Room,
    ) -> Result<(), RequestError> {
        let mut used = Room { images: 0, bytes: 0 };
        for picture in self.0.iter_mut().rev() {
            let overfull = used.images > room.images || used.bytes > room.bytes;
            if matches!(picture.state, State::Unread) && !(overfull && picture.rank == Rank::Older)
            {
                picture.state = picture.render(renderer)?;
            }
            used.images += picture.pieces().len();
            used.bytes += picture
                .pieces()
                .iter()
                .map(|piece| base64_len(piece.bytes.len() as u64))
                .sum::<u64>();
        }
        Ok(())
    }

    /// How many the user has attached in the running turn.
    pub(super) fn in_prompt(&self) -> usize {
        self.0.iter().filter(|picture| picture.rank.is_prompt()).count()
    }

    pub(super) fn loads(&self) -> Vec<Load> {
        let load = |picture: &Picture<'_>| Load {
            rank: picture.rank,
            pieces: match picture.state {
                State::Unread => vec![0],
                _ => picture
                    .pieces()
                    .iter()
                    .map(|piece| base64_len(piece.bytes.len() as u64))
                    .collect(),
            },
        };
        self.0.iter().map(load).collect()
    }

    pub(super) fn apply(&mut self, change: Change) {
        match change {
            Change::Label(indices) => {
                for index in indices {
                    self.0[index].state = State::Label;
                }
            }
            Change::Untile(index) => {
                self.0[index].sizing.untiled = true;
                self.0[index].state = State::Unread;
            }
            Change::Shrink(indices, cap) => {
                for index in indices {
                    self.0[index].sizing.max_base64_bytes = Some(cap);
                    self.0[index].state = State::Unread;
                }
            }
        }
    }

    pub(super) fn get(&self, position: Position) -> Option<&Picture<'a>> {
        self.0
            .binary_search_by_key(&position, |picture| picture.position)
            .ok()
            .map(|index| &self.0[index])
    }

    pub(super) fn sent(&self, route: &Route, layout: &Layout) -> Vec<SentImage> {
        let pieces = self
            .0
            .iter()
            .flat_map(|picture| picture.pieces().iter().map(move |piece| (picture, piece)));
        let describe = |(picture, piece): (&Picture<'_>, &Rendition)| SentImage {
            position: picture.position,
            name: picture.name.clone(),
            bytes: piece.bytes.clone(),
            format: piece.format,
            size: piece.size,
            tokens: route.image_tokens.estimate(piece.size.width, piece.size.height),
            is_new: layout.is_new(picture.position),
            is_current: picture.rank.is_prompt(),
            rank: picture.rank,
        };
        pieces.map(describe).collect()
    }

    pub(super) fn sizings(&self) -> Vec<(Position, Sizing)> {
        let shown = self.0.iter().filter(|picture| !picture.pieces().is_empty());
        shown.map(|picture| (picture.position, picture.sizing)).collect()
    }

    /// What has changed since the last request.
    pub(super) fn notices(&self, renderer: &Renderer<'_>, layout: &Layout) -> Vec<Notice> {
        let is_shrunk = |picture: &Picture<'_>| {
            let is_newly_reduced = layout.is_new(picture.position)
                && matches!(picture.pixels, Pixels::Stored(image) if renderer.is_over_learned_limit(&image.attachment));
            is_newly_reduced || picture.sizing.max_base64_bytes != picture.before.max_base64_bytes
        };
        let changes = [
            self.tell(notice::evicted, |picture| matches!(picture.state, State::Label)),
            self.tell(notice::untiled, |picture| picture.sizing.untiled != picture.before.untiled),
            self.tell(notice::shrunk, is_shrunk),
        ];
        let undecodable = self.0.iter().filter_map(|picture| match &picture.state {
            State::Undecodable(error) => {
                Some(Notice::new(error.code(), format!("{} is left out: {error}", picture.name)))
            }
            _ => None,
        });
        changes.into_iter().flatten().chain(undecodable).collect()
    }

    /// A notice that names the chosen pictures, if there are any.
    fn tell(
        &self,
        notice: fn(&str) -> Notice,
        is_chosen: impl Fn(&Picture<'_>) -> bool,
    ) -> Option<Notice> {
        let chosen = self.0.iter().filter(|picture| is_chosen(picture));
        let names = notice::name_list(chosen.map(|picture| picture.name.as_str()));
        (!names.is_empty()).then(|| notice(&names))
    }
}

impl Picture<'_> {
    fn pieces(&self) -> &[Rendition] {
        if let State::Shown { pieces, .. } = &self.state { pieces } else { &[] }
    }

    fn render(&self, renderer: &Renderer<'_>) -> Result<State, RequestError> {
        Ok(match self.pixels {
            Pixels::Stored(image) => {
                let whole = image.tiles.is_empty() || self.sizing.untiled;
                let objects: &[ImageRef] =
                    if whole { std::slice::from_ref(&image.attachment) } else { &image.tiles };
                let pieces = objects
                    .iter()
                    .map(|object| renderer.stored(object, image.transparent, self.sizing));
                State::Shown {
                    pieces: pieces.collect::<Result<_, _>>()?,
                    flattened: image.transparent && renderer.flattens(),
                }
            }
            Pixels::Inline(row) => match renderer.inline(row, self.sizing) {
                Ok(piece) => State::Shown { pieces: vec![piece], flattened: false },
                Err(error) => State::Undecodable(error),
            },
        })
    }
}
