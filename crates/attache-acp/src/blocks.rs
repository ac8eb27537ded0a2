//! Content blocks on their way in. ACP and MCP share their shape, and all pass the one admission.

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource, ResourceLink};
use attache_engine::content::{Admitted, Admitter, Attachment, Code, Link, Part, Report, Source};
use percent_encoding::percent_decode_str;

/// Admits a block that the user chose. A `file:` link is read.
pub(crate) fn admit_from_user(
    block: ContentBlock,
    admitter: &Admitter,
) -> Result<Admitted, Report> {
    match block {
        ContentBlock::ResourceLink(ResourceLink { uri, description, .. })
            if uri.to_ascii_lowercase().starts_with("file:") =>
        {
            Ok(admitter.admit(Attachment { description, ..Source::Url(uri).into() })?)
        }
        block => admit(block, admitter),
    }
}

/// Admits a block. No link is followed.
pub(crate) fn admit(block: ContentBlock, admitter: &Admitter) -> Result<Admitted, Report> {
    let (source, uri) = match block {
        ContentBlock::Text(text) => return Ok(Admitted::default().with_text(&text.text)),
        ContentBlock::ResourceLink(ResourceLink {
            uri,
            name,
            title,
            description,
            mime_type,
            ..
        }) => {
            return Ok(Part::Link(Link {
                uri,
                name: Some(name),
                title,
                description,
                mime: mime_type,
            })
            .into());
        }
        ContentBlock::Image(image) => {
            (Source::Base64 { data: image.data, declared: Some(image.mime_type) }, image.uri)
        }
        ContentBlock::Resource(embedded) => match embedded.resource {
            EmbeddedResourceResource::TextResourceContents(text) => {
                (Source::Bytes { bytes: text.text.into(), declared: None }, Some(text.uri))
            }
            EmbeddedResourceResource::BlobResourceContents(blob) => {
                (Source::Base64 { data: blob.blob, declared: blob.mime_type }, Some(blob.uri))
            }
            _ => return Err(unsupported()),
        },
        _ => return Err(unsupported()),
    };
    let uri = uri.filter(|uri| !uri.starts_with("data:")).unwrap_or_default();
    let (address, fragment) =
        uri.split_once('#').map_or((&*uri, None), |(address, fragment)| (address, Some(fragment)));
    let path = address.split('?').next().unwrap_or_default().trim_start_matches("file://");
    let name =
        (!path.is_empty()).then(|| percent_decode_str(path).decode_utf8_lossy().into_owned());
    Ok(admitter.admit(Attachment {
        source,
        name,
        description: fragment.map(|lines| format!("selection {lines}")),
    })?)
}

fn unsupported() -> Report {
    Report::new(
        Code::UnsupportedFormat,
        "audio and other kinds of content are not supported",
        "send text, an image or a file",
    )
}
