//! The ways to give a file in a prompt.

use attache_engine::content::{
    Admitted, Admitter, Attachment, AttachmentId, Code, ImagePart, ImageRef, ObjectRef, Origin,
    Region, Report, Source, Store, declared_format, displayable, image,
};
use attache_http::HttpError;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::uploads;
use crate::endpoint::invalid;
use crate::remedies;

const MAX_FILES: usize = 64;

/// One of `{mimeType, data, filename?}`, `{attachment, ...}`, `{upload}` and
/// `{uri, name?, description?}`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct File {
    /// The type of `data`: PNG, JPEG, GIF or WebP. Also spelled `mime`.
    #[serde(alias = "mime", skip_serializing_if = "Option::is_none")]
    pub mime_type: Option<String>,
    /// An image, as base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
    /// An image that is stored already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attachment: Option<ImageRef>,
    /// The tiles that were stored with `attachment`, if it is tall or wide.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiles: Vec<ImageRef>,
    /// Where each of `tiles` lies in the whole picture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tile_regions: Vec<Region>,
    /// The full-size pixels that were stored with `attachment`, if it was scaled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub master: Option<ObjectRef>,
    /// What it was before admission, so that the model can be told its original size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// A document or text that was uploaded. The prompt gets it exactly as the upload showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload: Option<AttachmentId>,
    /// Any file, as a `file:` URL inside the project or an allowed folder, or as a `data:` URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uri: Option<String>,
    /// What to call it. Also spelled `filename`.
    #[serde(alias = "filename", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What to tell the model of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

enum Given {
    Stored(Box<ImagePart>),
    Uploaded(AttachmentId),
    New(Attachment),
}

/// Admits all the files or none. Each refusal has a line that begins with the file's place,
/// such as `prompt.files[2]`.
pub(super) fn admit(
    files: Vec<File>,
    list: &str,
    admitter: &Admitter,
    store: &Store,
) -> Result<Admitted, HttpError> {
    let pieces = files.iter().map(|file| file.tiles.len()).max().unwrap_or(0).max(files.len());
    if pieces > MAX_FILES {
        let message =
            format!("{list} has {pieces} files or tiles, exceeding the limit of {MAX_FILES}");
        return Err(HttpError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            Code::TooManyFiles,
            message,
            "spread them over several prompts",
        ));
    }
    let place = |index: usize| format!("{list}[{index}]");
    // Every declared type is checked before any data is decoded.
    let given = files
        .into_iter()
        .enumerate()
        .map(|(index, file)| file.check(&place(index)))
        .collect::<Result<Vec<_>, _>>()?;
    let results = given.into_iter().enumerate().map(|(index, given)| {
        let admitted = match given {
            Given::Stored(image) => reopen(*image, admitter, store),
            Given::Uploaded(id) => uploads::reopen(store, id),
            Given::New(attachment) => admitter.admit(attachment).map_err(Report::from),
        };
        admitted.map_err(|report| Report {
            message: format!("{}: {}", place(index), report.message),
            ..report
        })
    });
    Admitted::gather(results)
        .map_err(|report| HttpError(StatusCode::BAD_REQUEST, remedies::worded(report)))
}

/// A client could name any stored object as a master, such as a document with its hidden content.
fn reopen(part: ImagePart, admitter: &Admitter, store: &Store) -> Result<Admitted, Report> {
    let master = part.master;
    let admitted = Admitted::reopen(store, part)?;
    if let Some(file) = master.and_then(|master| admitted.object(master.id)) {
        image::check_master(file, &admitter.rules().image)?;
    }
    Ok(admitted)
}

impl File {
    fn check(self, place: &str) -> Result<Given, HttpError> {
        let Self {
            mime_type,
            data,
            attachment,
            tiles,
            tile_regions,
            master,
            origin,
            upload,
            uri,
            name,
            description,
        } = self;
        match upload {
            Some(_) if name.is_some() || description.is_some() => {
                return Err(invalid(format!(
                    "{place} is an upload, whose name and description are given as it is uploaded"
                )));
            }
            Some(id) => return Ok(Given::Uploaded(id)),
            None => {}
        }
        let source = match (attachment, uri, mime_type, data) {
            (Some(attachment), ..) => {
                let image = ImagePart::of(attachment);
                return Ok(Given::Stored(Box::new(ImagePart {
                    tiles,
                    tile_regions,
                    master,
                    description,
                    origin: origin.unwrap_or(image.origin),
                    ..image
                })));
            }
            (None, Some(uri), _, None) => Source::Url(uri),
            (None, None, Some(declared), _) if declared_format(&declared).is_none() => {
                let value = displayable(&declared, 255);
                let message = format!(
                    "{place} uses unsupported MIME type {value}; only PNG, JPEG, GIF and WebP images are accepted"
                );
                return Err(HttpError::new(
                    StatusCode::BAD_REQUEST,
                    Code::UnsupportedFormat,
                    message,
                    "send any other file to POST /api/attachment, or give it as a data: URL in \"uri\"",
                ));
            }
            (None, None, declared @ Some(_), Some(data)) => Source::Base64 { data, declared },
            _ => {
                return Err(invalid(format!(
                    "{place} must have \"mimeType\" and \"data\", or \"attachment\", \"upload\" or \"uri\""
                )));
            }
        };
        Ok(Given::New(Attachment { source, name, description }))
    }
}

impl From<ImagePart> for File {
    fn from(image: ImagePart) -> Self {
        let ImagePart { attachment, tiles, tile_regions, master, origin, description, .. } = image;
        Self {
            attachment: Some(attachment),
            tiles,
            tile_regions,
            master,
            origin: Some(origin),
            description,
            ..Self::default()
        }
    }
}
