//! The objects of an export. Each is checked and staged as soon as it has been read.

use std::collections::HashMap;
use std::io::{Read, Write};

use attache_content::{
    AdmitError, AdmitErrorKind, AttachmentId, Format, ObjectStore, Reference, Role, Size, Spool,
    Spooled, Staged, Store, StoreError, image, read_checked,
};
use serde::Deserialize;

use super::bad;
use crate::error::{EngineError, Result};
use crate::maintenance::verify;

/// A master is held in memory while it is checked.
const MAX_MASTER_BYTES: u64 = 256 << 20;
/// Enough of a file's start to tell an image by.
const SIGNATURE_BYTES: u64 = 16;

/// An entry of `objects`.
#[derive(Deserialize)]
pub(super) struct Piece {
    id: AttachmentId,
    url: String,
    /// Whether the object goes on in the next entry.
    #[serde(default)]
    more: bool,
}

pub(super) struct Incoming<'a> {
    store: &'a Store,
    objects: HashMap<AttachmentId, Object>,
    unfinished: Option<Unfinished>,
    /// What has checked out of each object that the store had already: its length, format and size.
    found_stored: HashMap<AttachmentId, (u64, Option<(Format, Size)>)>,
}

struct Object {
    length: u64,
    content: Content,
    staged: Staged,
    is_wanted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Image(Format, Size),
    Master,
    Utf8,
    Other,
}

/// A text, a master or an original, of which some pieces have come.
struct Unfinished {
    id: AttachmentId,
    spool: Spool,
    utf8: Utf8Check,
}

impl<'a> Incoming<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self { store, objects: HashMap::new(), unfinished: None, found_stored: HashMap::new() }
    }

    pub(super) fn receive(&mut self, Piece { id, url, more }: Piece) -> Result<()> {
        let data = url.split_once(";base64,").map(|(_, data)| data);
        let bytes = data.and_then(|data| base64_simd::STANDARD.decode_to_vec(data).ok());
        let bytes = bytes.ok_or_else(|| refusal(id, AdmitErrorKind::InvalidBase64))?;
        if url.starts_with("data:image/") {
            return self.stage_image(id, bytes);
        }
        let begin = || Unfinished { id, spool: Spool::default(), utf8: Utf8Check::default() };
        let mut object = self.unfinished.take().unwrap_or_else(begin);
        if object.id != id {
            return Err(cut_short(object.id));
        }
        object.spool.write_all(&bytes).map_err(EngineError::io("set an object aside"))?;
        object.utf8.add(&bytes);
        if more {
            self.unfinished = Some(object);
            return Ok(());
        }
        self.stage_whole(object)
    }

    /// Checks that the export, or else the store, has an object that is fit for its role.
    pub(super) fn check(&mut self, reference: Reference<'_>, is_detached: bool) -> Result<()> {
        let Reference { id, name, length, .. } = reference;
        match self.objects.get_mut(&id) {
            Some(object) if object.length == length && object.content.suits(reference) => {
                object.is_wanted = true;
                Ok(())
            }
            Some(_) => Err(StoreError::ReferenceMismatch { id, name: name.clone() }.into()),
            None if is_detached => Ok(()),
            // An image does without a master that is lost.
            None if reference.role == Role::Master => match self.store.read(reference) {
                Ok(bytes) => check_master(&bytes).map_err(|error| refusal(id, error.into())),
                Err(_) => Ok(()),
            },
            None => self.check_stored(reference),
        }
    }

    fn check_stored(&mut self, reference: Reference<'_>) -> Result<()> {
        let described = (reference.length, reference.image);
        match self.found_stored.insert(reference.id, described) {
            Some(earlier) if earlier == described => Ok(()),
            // The store also holds originals, which have not been cleaned.
            _ if reference.image.is_some() => {
                inspect(reference.id, read_checked(self.store, reference)?).map(drop)
            }
            _ => Ok(verify(self.store, reference)?),
        }
    }

    /// Moves the objects that [`Self::check`] was asked about into the store.
    pub(super) fn publish(self) -> Result<()> {
        if let Some(object) = self.unfinished {
            return Err(cut_short(object.id));
        }
        let wanted = self.objects.into_values().filter(|object| object.is_wanted);
        Ok(self.store.publish_staged(wanted.map(|object| object.staged).collect())?)
    }

    fn stage_image(&mut self, id: AttachmentId, bytes: Vec<u8>) -> Result<()> {
        if AttachmentId::of(&bytes) != id {
            return Err(EngineError::AlteredObject(id));
        }
        let image = inspect(id, bytes)?;
        let staged = self.store.stage(id, &image.bytes)?;
        let (length, content) =
            (image.bytes.len() as u64, Content::Image(image.format, image.size));
        self.objects.insert(id, Object { length, content, staged, is_wanted: false });
        Ok(())
    }

    fn stage_whole(&mut self, Unfinished { id, spool, utf8 }: Unfinished) -> Result<()> {
        let whole = spool.finish();
        if whole.reference().id != id {
            return Err(EngineError::AlteredObject(id));
        }
        let staged = self.store.stage_stream(id, &mut whole.open())?;
        let content = if utf8.is_valid() {
            Content::Utf8
        } else if is_master(&whole).map_err(EngineError::io("read an object back"))? {
            Content::Master
        } else {
            Content::Other
        };
        let length = whole.reference().bytes;
        self.objects.insert(id, Object { length, content, staged, is_wanted: false });
        Ok(())
    }
}

impl Content {
    fn suits(self, reference: Reference<'_>) -> bool {
        match (reference.role, reference.image) {
            (_, Some((format, size))) => self == Self::Image(format, size),
            (Role::Master, None) => matches!(self, Self::Master | Self::Image(..)),
            (Role::Text, None) => self == Self::Utf8,
            // An original is parsed as any stranger's file is, when it is read.
            (_, None) => true,
        }
    }
}

/// Whether pieces are UTF-8 together, though one may end inside a character.
#[derive(Default)]
struct Utf8Check {
    unchecked: Vec<u8>,
    has_failed: bool,
}

impl Utf8Check {
    fn add(&mut self, piece: &[u8]) {
        self.unchecked.extend_from_slice(piece);
        match str::from_utf8(&self.unchecked) {
            Err(cut) if cut.error_len().is_none() => _ = self.unchecked.drain(..cut.valid_up_to()),
            verdict => {
                self.has_failed |= verdict.is_err();
                self.unchecked.clear();
            }
        }
    }

    fn is_valid(&self) -> bool {
        !self.has_failed && self.unchecked.is_empty()
    }
}

/// Only what admission could have written may be sent as a picture.
fn inspect(id: AttachmentId, bytes: Vec<u8>) -> Result<image::Encoded> {
    image::inspect(bytes).map_err(|error| refusal(id, error.into()))
}

fn is_master(object: &Spooled) -> std::io::Result<bool> {
    let mut file = object.open().take(MAX_MASTER_BYTES);
    let mut bytes = Vec::new();
    file.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut bytes)?;
    if Format::sniff(&bytes).is_none() || object.reference().bytes > MAX_MASTER_BYTES {
        return Ok(false);
    }
    file.read_to_end(&mut bytes)?;
    Ok(check_master(&bytes).is_ok())
}

/// The project that admitted it may have allowed larger files than this one does.
fn check_master(bytes: &[u8]) -> Result<(), image::ImageError> {
    let policy = image::Policy { max_source_bytes: MAX_MASTER_BYTES, ..image::Policy::default() };
    image::check_master(bytes, &policy).map(drop)
}

fn refusal(id: AttachmentId, reason: AdmitErrorKind) -> EngineError {
    AdmitError::new(format!("object {id}"), reason).into()
}

fn cut_short(id: AttachmentId) -> EngineError {
    bad(format!("object {id} lacks its last piece"))
}
