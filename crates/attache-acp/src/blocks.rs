//! Content blocks on their way in. All pass the one admission.

use agent_client_protocol::v1::schema::{
    ContentBlock, EmbeddedResourceResource, ResourceLink, TextResourceContents,
};
use attache_engine::content::{
    Admitted, Admitter, Attachment, Code, Link, Options, Part, Report, Source,
};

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
fn admit(block: ContentBlock, admitter: &Admitter) -> Result<Admitted, Report> {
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
                return admit_text(text, admitter);
            }
            EmbeddedResourceResource::BlobResourceContents(blob) => {
                (Source::Base64 { data: blob.blob, declared: blob.mime_type }, Some(blob.uri))
            }
            _ => return Err(unsupported()),
        },
        _ => return Err(unsupported()),
    };
    Ok(admitter.admit(Attachment::embedded(source, &uri.unwrap_or_default()))?)
}

fn admit_text(resource: TextResourceContents, admitter: &Admitter) -> Result<Admitted, Report> {
    // Some lines of a notebook or a mail are not one, whatever their file is called.
    let is_selection = resource.uri.contains('#');
    let options = Options { convert: is_selection.then_some(false), ..Options::default() };
    let source = Source::Bytes { bytes: resource.text.into(), declared: None };
    Ok(admitter.clone().with(options).admit(Attachment::embedded(source, &resource.uri))?)
}

fn unsupported() -> Report {
    Report::new(
        Code::UnsupportedFormat,
        "audio and other kinds of content are not supported",
        "send text, an image or a file",
    )
}
