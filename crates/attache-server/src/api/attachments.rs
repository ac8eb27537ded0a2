//! The attachment layer alone: files into the store and images out of it, with no session.

use std::io::Read;

use attache_engine::DEFAULT_GRACE;
use attache_engine::content::image::Format;
use attache_engine::content::{
    Admitted, Attachment, AttachmentId, Notice, ObjectStore, Part, Pictures, Source, Store,
    StoreError, text_tokens,
};
use attache_http::{HeldBody, HttpError};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::File;
use super::{reading, uploads};
use crate::endpoint::{Answer, Call, Reply, data};
use crate::{failure, remedies};

const SNIFF_BYTES: u64 = 16;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    /// What to call the file. A mail or a notebook is recognised more surely with its extension.
    #[serde(alias = "filename")]
    name: Option<String>,
    /// What to tell the model of it.
    description: Option<String>,
    /// Whether to convert documents and unusual images, if not as `attachment.convert` says.
    convert: Option<bool>,
    /// Which of a document's pictures are sent. Default: auto.
    pictures: Option<Pictures>,
    /// What text is in if it has no byte-order mark, such as `windows-1252`.
    encoding: Option<String>,
    /// For a preview, the `provider/model` if not the default.
    model: Option<String>,
}

/// A raw body that has been admitted and stored.
struct Stored<Share> {
    admitted: Admitted,
    /// What stands for it in a prompt.
    file: File,
    /// The body's share of memory, to hold for as long as `admitted`.
    share: Share,
}

async fn admit(call: Call<Upload, HeldBody>) -> Result<Stored<impl Send>, HttpError> {
    let Call { server, query, headers, body: HeldBody { bytes, share }, .. } = call;
    // Many clients label any upload as a form, so only a claim to be an image is taken as one.
    let declared = headers
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .filter(|kind| kind.starts_with("image/"));
    let source = Source::Bytes { bytes, declared: declared.map(str::to_owned) };
    let attachment = Attachment { source, name: query.name, description: query.description };
    let options = reading::options(query.convert, query.pictures, query.encoding.as_deref())?;
    let admit = server.admitting(move |server, is_abandoned| {
        let workspace = server.engine.workspace_at(server.engine.project()).map_err(failure)?;
        let admitter =
            workspace.admitter.clone().with(options).interrupted_by(move || is_abandoned());
        let admitted = admitter.admit(attachment).map_err(failure)?;
        admitted.publish(server.store()).map_err(failure)?;
        let upload = || Some(uploads::record(server.store(), &admitted));
        let file = match admitted.parts.as_slice() {
            [Part::Image(image)] => image.clone().into(),
            // An animation's first frame is also an image, for a client that wants no more.
            [Part::Image(first), ..] => {
                File { upload: upload(), description: None, ..first.clone().into() }
            }
            _ => File { upload: upload(), ..File::default() },
        };
        Ok(Stored { admitted, file, share })
    });
    admit.await
}

/// A stored file: an image has `attachment`, and all but a still image `upload`. Put it in a prompt's `files`
/// as it is.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Uploaded {
    #[serde(flatten)]
    file: File,
    /// What it was admitted as.
    parts: Vec<Part>,
    notices: Vec<Notice>,
    /// Until when it is kept if no prompt refers to it, in RFC 3339 form.
    kept_until: String,
}

pub(super) async fn upload(call: Call<Upload, HeldBody>) -> Answer<Uploaded> {
    let kept_until = jiff::Timestamp::try_from(std::time::SystemTime::now() + DEFAULT_GRACE)
        .unwrap_or_default()
        .to_string();
    let Stored { admitted: Admitted { parts, notices, .. }, file, .. } = admit(call).await?;
    Ok(data(Uploaded { file, parts, notices, kept_until }))
}

/// A file as a model would get it.
#[derive(Serialize, JsonSchema)]
pub(super) struct Preview {
    /// What to put in a prompt's `files` to send it.
    files: Vec<File>,
    /// What it was admitted as.
    parts: Vec<Part>,
    /// The images byte for byte as they would be sent.
    images: Vec<PreviewImage>,
    /// An estimate of what its images and text would cost together.
    tokens: u64,
    notices: Vec<Notice>,
}

#[derive(Serialize, JsonSchema)]
struct PreviewImage {
    /// A `data:` URL.
    url: String,
    width: u32,
    height: u32,
    bytes: usize,
}

pub(super) async fn preview(call: Call<Upload, HeldBody>) -> Answer<Preview> {
    let engine = call.server.engine.clone();
    let route = engine.route_or_example(call.query.model.as_deref(), None).map_err(failure)?;
    let Stored { admitted, file, share: _share } = admit(call).await?;
    let request = engine.preview(engine.project(), &admitted, &route).await.map_err(failure)?;

    let data_url = |media_type: &str, bytes: &[u8]| {
        format!("data:{media_type};base64,{}", base64_simd::STANDARD.encode_to_string(bytes))
    };
    let texts = admitted.parts.iter().filter(|part| !part.is_image());
    let text_bytes = texts.map(|part| part.to_text().len() as u64).sum();
    let image_tokens: u64 = request.images.iter().map(|image| image.tokens).sum();
    let tokens = text_tokens(text_bytes) + image_tokens;
    let images = request.images.iter().map(|image| PreviewImage {
        url: data_url(image.format.media_type(), &image.bytes),
        width: image.size.width,
        height: image.size.height,
        bytes: image.bytes.len(),
    });
    let images = images.collect();
    Ok(data(Preview {
        files: vec![file],
        images,
        tokens,
        parts: admitted.parts,
        notices: [admitted.notices, request.notices].concat(),
    }))
}

pub(super) struct Object {
    id: AttachmentId,
    /// `None` if the client has it already.
    bytes: Option<Vec<u8>>,
}

pub(super) async fn download(call: Call) -> Result<Object, HttpError> {
    let id = call.parameter("id").or_else(|error| {
        format!("sha256:{}", call.parameter::<String>("id")?).parse().map_err(|_| error)
    })?;
    let bytes =
        call.server.engine.blocking(move |engine| read_image(engine.store(), id)).await.map_err(
            |error| match error {
                StoreError::Missing { .. } => {
                    HttpError(StatusCode::NOT_FOUND, remedies::worded(error.into()))
                }
                error => failure(error),
            },
        )?;
    let known = call
        .headers
        .get(header::IF_NONE_MATCH)
        .and_then(|tags| tags.to_str().ok())
        .is_some_and(|tags| tags.contains(&id.hex()));
    Ok(Object { id, bytes: (!known).then_some(bytes) })
}

/// Any other object passes for missing. A document's file keeps its hidden content, and long text
/// may keep its secrets.
fn read_image(store: &Store, id: AttachmentId) -> Result<Vec<u8>, StoreError> {
    let mut start = Vec::new();
    let is_image = store.open(id)?.is_some_and(|object| {
        object.take(SNIFF_BYTES).read_to_end(&mut start).is_ok()
            && matches!(Format::sniff(&start), Some(Format::Png | Format::Jpeg))
    });
    if is_image {
        store.read_by_id(id)
    } else {
        Err(StoreError::Missing { id, name: Default::default() })
    }
}

impl Reply for Object {
    fn describe(_: &mut SchemaGenerator) -> (StatusCode, Value) {
        (StatusCode::OK, json!({ "image/png": {}, "image/jpeg": {} }))
    }

    fn respond(self) -> Response {
        let caching = [
            (header::ETAG, format!("\"{}\"", self.id)),
            (header::CACHE_CONTROL, "private, max-age=31536000, immutable".to_owned()),
        ];
        let Some(bytes) = self.bytes else {
            return (StatusCode::NOT_MODIFIED, caching).into_response();
        };
        let media_type =
            Format::sniff(&bytes).map_or("application/octet-stream", Format::media_type);
        (caching, [(header::CONTENT_TYPE, media_type)], bytes).into_response()
    }
}
