//! The attachment layer alone: images in and out of the store, with no session.

use attache_engine::DEFAULT_GRACE;
use attache_engine::content::image::Format;
use attache_engine::content::{
    Admitted, Attachment, AttachmentId, Notice, ObjectStore, Options, Part, Source, StoreError,
    text_tokens,
};
use attache_http::{HeldBody, HttpError};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::File;
use crate::endpoint::{Answer, Call, Reply, data, invalid};
use crate::{failure, remedies};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    /// What to call the file.
    #[serde(alias = "filename")]
    name: Option<String>,
    /// Whether to convert a PDF, HEIC, AVIF, BMP or TIFF file.
    convert: Option<bool>,
    /// For a preview, the `provider/model` if not the default.
    model: Option<String>,
}

/// Admits a raw body, and gives it with the body's share of memory.
async fn admit(
    call: Call<Upload, HeldBody>,
    images_only: bool,
) -> Result<(Admitted, impl Send), HttpError> {
    let Call { server, query, headers, body: HeldBody { bytes, share }, .. } = call;
    // Many clients label any upload as a form, so only a claim to be an image is taken as one.
    let declared = headers
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .filter(|kind| kind.starts_with("image/"));
    let attachment = Attachment {
        name: query.name,
        ..Source::Bytes { bytes, declared: declared.map(str::to_owned) }.into()
    };
    let options = Options { images_only, convert: query.convert, ..Options::default() };
    let admit = server.admitting(move |server| {
        let admitter = server
            .engine
            .workspace_at(server.engine.project())
            .map_err(failure)?
            .admitter
            .clone()
            .with(options);
        let admitted = admitter.admit(attachment).map_err(failure)?;
        admitted.publish(server.store()).map_err(failure)?;
        Ok::<_, HttpError>(admitted)
    });
    Ok((admit.await?, share))
}

/// A stored image. Put it in a prompt's `files` as it is.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Uploaded {
    #[serde(flatten)]
    file: File,
    /// The further pages of a converted document.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    more: Vec<File>,
    notices: Vec<Notice>,
    /// Until when it is kept if no prompt refers to it, in RFC 3339 form.
    kept_until: String,
}

pub(super) async fn upload(call: Call<Upload, HeldBody>) -> Answer<Uploaded> {
    let kept_until = jiff::Timestamp::try_from(std::time::SystemTime::now() + DEFAULT_GRACE)
        .unwrap_or_default()
        .to_string();
    let (Admitted { parts, notices, .. }, _) = admit(call, true).await?;
    let mut files = parts.iter().filter_map(Part::as_image).cloned().map(File::from);
    let file = files.next().ok_or_else(|| invalid("the body holds no image"))?;
    Ok(data(Uploaded { file, more: files.collect(), notices, kept_until }))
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
    let (admitted, _share) = admit(call, false).await?;
    let request = engine.preview(engine.project(), &admitted, &route).await.map_err(failure)?;

    let data_url = |media_type: &str, bytes: &[u8]| {
        format!("data:{media_type};base64,{}", base64_simd::STANDARD.encode_to_string(bytes))
    };
    let mut tokens = request.images.iter().map(|image| image.tokens).sum();
    let files = admitted.parts.iter().filter_map(|part| match part {
        Part::Image(image) if !request.images.is_empty() => Some(image.clone().into()),
        Part::File(file) => {
            tokens += text_tokens(file.text.len() as u64);
            let uri = data_url("text/plain", file.text.as_bytes());
            let name = file.name.to_string();
            Some(File {
                uri: Some(uri),
                name: Some(name),
                description: file.description.clone(),
                ..File::default()
            })
        }
        _ => None,
    });
    let files = files.collect();
    let images = request.images.iter().map(|image| PreviewImage {
        url: data_url(image.format.media_type(), &image.bytes),
        width: image.size.width,
        height: image.size.height,
        bytes: image.bytes.len(),
    });
    let images = images.collect();
    Ok(data(Preview {
        files,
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
        call.server.engine.blocking(move |engine| engine.store().read_by_id(id)).await.map_err(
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
