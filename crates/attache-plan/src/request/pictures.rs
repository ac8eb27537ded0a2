//! The images of a conversation while a request is being planned.

use attache_image::ImageError;
use attache_model::{
    Conversation, DisplayName, Explain, ImagePart, ImageRef, InlinePart, Message, Notice, Part,
    Position,
};
use attache_wire::{Route, base64_len};

use super::layout::{Layout, Place, Sizing};
use super::rendition::{Renderer, Rendition};
use super::{RequestError, SentImage};
use crate::notice;
use crate::plan::{Change, Load, Rank, Room};

/// The images that may be sent, oldest first. Those that are labels already are not among them.
pub(super) struct Pictures<'a>(Vec<Picture<'a>>);

pub(super) struct Picture<'a> {
    place: Place,
    name: DisplayName,
    pixels: Pixels<'a>,
    rank: Rank,
    /// Whether the user attached it in the running turn.
    is_current: bool,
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
            for (position, part) in entry.parts() {
                if !conversation.detached.contains(&position) {
                    pictures.extend(Picture::all_in(part, position, rank, layout, route));
                }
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
        Err(RequestError::UnsupportedCapability { model, name, in_history })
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

    /// How many images the model has yet to see.
    pub(super) fn new_count(&self) -> usize {
        let unseen =
            self.0.iter().filter(|picture| matches!(picture.rank, Rank::Prompt | Rank::ToolOutput));
        unseen.filter(|picture| !picture.pieces().is_empty()).count()
    }

    /// Gives up one picture of whichever document in the prompt shows the most. It is from the
    /// middle, so that each recording keeps its last frame longest.
    pub(super) fn thin_a_document(&self) -> Option<Change> {
        let is_spare = |&index: &usize| {
            let picture = &self.0[index];
            picture.is_current && picture.rank == Rank::ToolOutput && !picture.pieces().is_empty()
        };
        let spare: Vec<_> = (0..self.0.len()).filter(is_spare).collect();
        let position = |index: usize| self.0[index].place.position;
        let documents = spare.chunk_by(|&one, &next| position(one) == position(next));
        let fullest = documents.max_by_key(|pictures| pictures.len())?;
        Some(Change::Label(vec![fullest[(fullest.len() - 1) / 2]]))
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

    pub(super) fn get(&self, place: Place) -> Option<&Picture<'a>> {
        self.0
            .binary_search_by_key(&place, |picture| picture.place)
            .ok()
            .map(|index| &self.0[index])
    }

    pub(super) fn sent(&self, route: &Route, layout: &Layout) -> Vec<SentImage> {
        let pieces = self
            .0
            .iter()
            .flat_map(|picture| picture.pieces().iter().map(move |piece| (picture, piece)));
        let describe = |(picture, piece): (&Picture<'_>, &Rendition)| SentImage {
            position: picture.place.position,
            picture: picture.place.picture,
            name: picture.name.clone(),
            bytes: piece.bytes.clone(),
            format: piece.format,
            size: piece.size,
            tokens: route.image_tokens.estimate(piece.size.width, piece.size.height),
            is_new: layout.is_new(picture.place.position),
            is_current: picture.is_current,
            rank: picture.rank,
        };
        pieces.map(describe).collect()
    }

    pub(super) fn sizings(&self) -> Vec<(Place, Sizing)> {
        let shown = self.0.iter().filter(|picture| !picture.pieces().is_empty());
        shown.map(|picture| (picture.place, picture.sizing)).collect()
    }

    /// What has changed since the last request.
    pub(super) fn notices(&self, renderer: &Renderer<'_>, layout: &Layout) -> Vec<Notice> {
        let is_shrunk = |picture: &Picture<'_>| {
            let is_newly_reduced = layout.is_new(picture.place.position)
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
        let mut chosen: Vec<_> = chosen.collect();
        chosen.dedup_by_key(|picture| picture.place.position);
        let name = |picture: &Picture<'_>| match picture.pixels {
            Pixels::Stored(image) if image.page => format!("pictures of {}", picture.name),
            _ => picture.name.to_string(),
        };
        let names: Vec<_> = chosen.into_iter().map(name).collect();
        let names = notice::name_list(names.iter().map(String::as_str));
        (!names.is_empty()).then(|| notice(&names))
    }
}

impl<'a> Picture<'a> {
    /// The images of a part that this route may still be sent.
    fn all_in(
        part: &'a Part,
        position: Position,
        rank: Rank,
        layout: &Layout,
        route: &Route,
    ) -> Vec<Self> {
        let stored =
            part.pictures().map(|image| (Pixels::Stored(image), image.attachment.filename.clone()));
        let inline = match part {
            Part::Inline { row } if part.is_image() => {
                Some((Pixels::Inline(row), row.name().unwrap_or_default()))
            }
            _ => None,
        };
        let picture = |(picture, (pixels, name))| {
            let place = Place { position, picture };
            let is_from_document = matches!(pixels, Pixels::Stored(image) if image.page);
            if is_from_document && route.vision != Some(true) {
                return None;
            }
            let is_current = rank.is_prompt();
            // Nobody chose how many pictures a document has, so they give way and its text arrives.
            let rank = match rank {
                Rank::Prompt if is_from_document => Rank::ToolOutput,
                Rank::SeenPrompt if is_from_document => Rank::Older,
                rank => rank,
            };
            let sizing = layout.sizing(place)?;
            let state = State::Unread;
            Some(Self { place, name, pixels, rank, is_current, before: sizing, sizing, state })
        };
        stored.chain(inline).enumerate().filter_map(picture).collect()
    }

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
