//! Admits a video or an animation: its file is kept, and the frames that show the most are its view.

mod ffmpeg;
mod tell;

use std::sync::Arc;

use attache_image::frames::{self, Chosen, Ending};
use attache_model::document::DocumentKind;
use attache_model::{
    Block, Code, DocumentPart, ImagePart, Moment, Notice, ObjectRef, Part, Selection, View,
};
use attache_store::ObjectStore;

use super::details::{AttachmentDetails, joined};
use super::{Admitted, Admitter};
use crate::convertible::ConvertibleFormat;
use crate::error::AdmitErrorKind;
use crate::picture::image_part;
use crate::rules::Pictures;

impl Admitter {
    pub(super) fn admit_image(
        &self,
        bytes: Vec<u8>,
        details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        Ok(keeping(self.view_image(&bytes, details)?, bytes))
    }

    /// An image, and after it the other frames that differ if it is an animation.
    fn view_image(
        &self,
        bytes: &[u8],
        mut details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        let policy = &self.rules.image;
        let image = attache_image::normalize(bytes, policy)?;
        let length = bytes.len() as u64;
        let count = self.rules.max_frames.min(self.room_for_pictures().saturating_add(1));
        if count <= 1 || self.options.images_only {
            let loss = frames::moves(bytes, policy).then_some(tell::FIRST_FRAME_ONLY);
            let notice = loss.map(|loss| {
                let name = details.display_name("image");
                Notice::new(Code::PicturesLeftOut, format!("{name} is {loss}"))
            });
            details.description =
                joined(loss.map(str::to_owned).into_iter().chain(details.description));
            let mut admitted = Admitted::image(image, length, details);
            admitted.notices.extend(notice);
            return Ok(admitted);
        }
        let mut admitted = Admitted::image(image, length, details.clone());
        if frames::moves(bytes, policy) {
            let mut chosen = frames::play(bytes, None, count, policy)?;
            chosen.frames.retain(|frame| frame.at_ms > 0);
            let part = recording_part(bytes, AttachmentDetails { description: None, ..details });
            admitted.extend(self.view_of(part, bytes, chosen, None)?);
        }
        Ok(admitted)
    }

    pub(super) fn admit_video(
        &self,
        bytes: Vec<u8>,
        details: AttachmentDetails,
    ) -> Result<Admitted, AdmitErrorKind> {
        if details.lines.is_some() {
            return Err(AdmitErrorKind::RangeOfVideo);
        }
        let mut admitted = self.view_recording(recording_part(&bytes, details), &bytes, None)?;
        if !self.options.images_only {
            return Ok(keeping(admitted, bytes));
        }
        let frames = admitted.parts.iter().flat_map(Part::pictures);
        admitted.parts = frames.cloned().map(Part::Image).collect();
        Ok(admitted)
    }

    /// Whether a file is a video or an animation.
    pub(crate) fn is_recording(&self, bytes: &[u8]) -> bool {
        video_format(bytes).is_some() || frames::is_animation(bytes, &self.rules.image)
    }

    /// A recording in hand, or a moment of it, for the reader, which stores no file.
    pub(crate) fn read_recording(
        &self,
        bytes: &[u8],
        details: AttachmentDetails,
        at: Option<Moment>,
    ) -> Result<Admitted, AdmitErrorKind> {
        let mut admitted = match (at, video_format(bytes)) {
            (None, None) => self.view_image(bytes, details)?,
            _ => self.view_recording(recording_part(bytes, details), bytes, at)?,
        };
        for part in &mut admitted.parts {
            if let Part::Document(recording) = part {
                recording.view.blocks.push(Block::Text { text: tell::WAY_TO_MORE.to_owned() });
            }
        }
        Ok(admitted)
    }

    /// A moment of a recording that was attached earlier, or else the frames that were sent then.
    pub(crate) fn reread_recording(
        &self,
        store: &Arc<dyn ObjectStore>,
        mut part: DocumentPart,
        at: Option<Moment>,
    ) -> Result<Admitted, AdmitErrorKind> {
        match (part.original.take(), at) {
            (Some(file), Some(_)) => {
                let bytes = store.read_by_id(file.id);
                let bytes =
                    bytes.map_err(|error| AdmitErrorKind::Store(error.naming(&part.name)))?;
                return self.view_recording(part, &bytes, at);
            }
            (Some(_), None) => {}
            (None, _) => {
                part.view.notes.push(tell::ONLY_THESE_KEPT.to_owned());
                part.view.next = None;
            }
        }
        let mut admitted = Admitted::default();
        for picture in part.view.pictures() {
            let frame =
                Admitted::reopen(&**store, picture.clone()).map_err(|error| error.reason)?;
            admitted.objects.extend(frame.objects);
        }
        admitted.parts.push(Part::Document(part));
        Ok(admitted)
    }

    fn view_recording(
        &self,
        part: DocumentPart,
        bytes: &[u8],
        at: Option<Moment>,
    ) -> Result<Admitted, AdmitErrorKind> {
        let count = self.rules.max_frames.min(self.room_for_pictures());
        let policy = &self.rules.image;
        let mut chosen = match video_format(bytes) {
            Some(format) if !self.converts() => {
                return Err(AdmitErrorKind::NeedsConversion(format));
            }
            Some(format) => ffmpeg::play(format, bytes, at, count, policy, &self.interrupt)?,
            None => frames::play(bytes, at, count, policy)?,
        };
        if chosen.frames.is_empty() {
            return Err(AdmitErrorKind::NoFrames { at: at.unwrap_or(Moment::instant(0)) });
        }
        if count == 0 {
            chosen.left_out += chosen.frames.drain(..).count();
        }
        self.view_of(part, bytes, chosen, at)
    }

    fn room_for_pictures(&self) -> usize {
        if self.options.pictures == Pictures::None { 0 } else { self.rules.document.max_pictures }
    }

    /// `part` with the chosen frames of its `file` as its view.
    fn view_of(
        &self,
        mut part: DocumentPart,
        file: &[u8],
        chosen: Chosen,
        at: Option<Moment>,
    ) -> Result<Admitted, AdmitErrorKind> {
        let mut admitted = Admitted::default();
        let mut pictures = Vec::new();
        for frame in &chosen.frames {
            let image = frame.normalize(file, &self.rules.image)?;
            let length = image.image.bytes.len() as u64;
            let picture = image_part(image, length, &part.name, &mut admitted.objects);
            let description = Some(tell::time_of(frame));
            pictures.push(ImagePart { description, page: true, ..picture });
        }
        let is_video = video_format(file).is_some();
        let text = tell::introduction(pictures.first(), is_video, at);
        let omissions = tell::omissions(&chosen, is_video);
        part.view = View {
            extent: tell::extent(&chosen, at),
            blocks: [Block::Text { text }]
                .into_iter()
                .chain(pictures.into_iter().map(Block::Picture))
                .collect(),
            notes: omissions.iter().map(|(_, clause)| format!("Note: {clause}.")).collect(),
            next: rest_of(&chosen, at),
        };
        let summary = format!("{} ({}) goes as {}", part.name, part.kind, part.view.extent);
        admitted.notices.push(Notice::new(Code::Converted, summary));
        for (code, clause) in omissions {
            admitted.notices.push(Notice::new(code, format!("{}: {clause}", part.name)));
        }
        admitted.parts.push(Part::Document(part));
        Ok(admitted)
    }
}

fn video_format(bytes: &[u8]) -> Option<ConvertibleFormat> {
    ConvertibleFormat::sniff(bytes).filter(|format| format.is_video())
}

/// What to ask for next if decoding stopped early: the rest of `at`, or else as much again.
fn rest_of(chosen: &Chosen, at: Option<Moment>) -> Option<Selection> {
    let start = chosen.end_ms;
    let end = at.map_or(start.saturating_mul(2), |at| at.end.max(start));
    (chosen.ending == Ending::Limit)
        .then(|| Selection { at: Some(Moment { start, end }), ..Selection::default() })
}

/// The part for a file, as yet with no view.
fn recording_part(file: &[u8], details: AttachmentDetails) -> DocumentPart {
    let ObjectRef { id, bytes } = ObjectRef::of(file);
    DocumentPart {
        id,
        kind: DocumentKind::Recording,
        name: details.display_name("recording"),
        path: details.path,
        description: details.description,
        source_bytes: bytes,
        original: None,
        text: None,
        reach: None,
        unmasked: false,
        view: View::default(),
    }
}

/// Keeps the `file` if it was viewed as a recording, so that more of it can be read.
fn keeping(mut viewed: Admitted, file: Vec<u8>) -> Admitted {
    if let Some(Part::Document(part)) = viewed.parts.last_mut() {
        part.original = Some(ObjectRef { id: part.id, bytes: part.source_bytes });
        viewed.objects.insert(part.id, file);
    }
    viewed
}
