//! Admits what an MCP tool returns.

use attache_admit::{
    AdmitError, AdmitErrorKind, Admitted, Admitter, Attachment, MASK_NOTE, Masker, Source,
};
use attache_model::{Code, Link, Notice, Part, Report};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

use crate::failure::GO_ON;
use crate::output::ToolOutput;

const NAME: &str = "output";

/// A block that is refused becomes its error, so the rest of the result still arrives.
pub(super) fn admit(result: CallToolResult, admitter: &Admitter) -> ToolOutput {
    let mut output = ToolOutput::default();
    let mut in_labels = Masker::default();
    for mut block in blocks_of(result) {
        if admitter.rules().mask_secrets {
            for label in labels_of(&mut block) {
                *label = in_labels.mask(label, 1).into_owned();
            }
        }
        match admit_block(block, admitter) {
            Ok(admitted) => output.push(admitted),
            Err(report) => {
                let message = format!("part of a tool's result was refused: {}", report.message);
                output.notices.push(Notice::new(report.code, message));
                output.parts.extend(ToolOutput::failure(report).parts);
            }
        }
    }
    if let Some(place) = in_labels.finish().places().first() {
        let message = format!("masked {} in a link or name that a tool gave", place.what);
        output.notices.push(Notice::new(Code::SecretsMasked, message));
        output.parts.push(Part::text(format!("[{MASK_NOTE}]")));
    }
    output
}

/// The server's words around a block's content, which admission does not mask.
fn labels_of(block: &mut ContentBlock) -> Vec<&mut String> {
    match block {
        ContentBlock::ResourceLink(link) => {
            let optional = [&mut link.title, &mut link.description, &mut link.mime_type];
            optional.into_iter().flatten().chain([&mut link.uri, &mut link.name]).collect()
        }
        ContentBlock::Resource(embedded) => match &mut embedded.resource {
            ResourceContents::TextResourceContents { uri, .. } => vec![uri],
            ResourceContents::BlobResourceContents { uri, mime_type, .. } => {
                mime_type.iter_mut().chain([uri]).collect()
            }
            _ => Vec::new(),
        },
        ContentBlock::Image(image) => vec![&mut image.mime_type],
        _ => Vec::new(),
    }
}

/// Neighbouring texts are joined, since a server may send each line of a file as a block.
fn blocks_of(result: CallToolResult) -> Vec<ContentBlock> {
    let mut blocks = Vec::new();
    for block in result.content {
        match (blocks.last_mut(), block) {
            (Some(ContentBlock::Text(earlier)), ContentBlock::Text(next)) => {
                earlier.text.extend(["\n", &next.text]);
            }
            (_, block) => blocks.push(block),
        }
    }
    if blocks.is_empty() {
        blocks.extend(result.structured_content.map(|value| ContentBlock::text(value.to_string())));
    }
    blocks
}

/// No link is followed.
fn admit_block(block: ContentBlock, admitter: &Admitter) -> Result<Admitted, Report> {
    let admitted = match block {
        ContentBlock::Text(text) => return admit_text(text.text, admitter),
        ContentBlock::Image(image) => {
            let source = Source::Base64 { data: image.data, declared: Some(image.mime_type) };
            admitter.admit(source.into())?
        }
        ContentBlock::Resource(embedded) => admitter.admit(attachment_of(embedded.resource)?)?,
        ContentBlock::ResourceLink(link) => Admitted::from(Part::Link(Link {
            uri: link.uri,
            name: Some(link.name),
            title: link.title,
            description: link.description,
            mime: link.mime_type,
        })),
        _ => return Err(unsupported()),
    };
    // Names and a link's fields have no bytes to admit, but they are the server's text too.
    if admitted.parts.iter().any(|part| admitter.rules().deny.is_private_key(&part.to_text())) {
        return Err(AdmitError::new(NAME.to_owned(), AdmitErrorKind::PrivateKey).into());
    }
    Ok(admitted)
}

fn attachment_of(resource: ResourceContents) -> Result<Attachment, Report> {
    match resource {
        ResourceContents::TextResourceContents { uri, text, .. } => {
            Ok(Attachment::embedded(Source::Bytes { bytes: text.into(), declared: None }, &uri))
        }
        ResourceContents::BlobResourceContents { uri, blob, mime_type, .. } => {
            Ok(Attachment::embedded(Source::Base64 { data: blob, declared: mime_type }, &uri))
        }
        _ => Err(unsupported()),
    }
}

fn admit_text(text: String, admitter: &Admitter) -> Result<Admitted, Report> {
    let admitted = admitter.admit(Attachment::from(Source::Piped(text.into())).named(NAME))?;
    Ok(match &admitted.parts[..] {
        // Only a text that was cut or changed needs the markers, which say so.
        [Part::File(whole)] if whole.extent.is_none() && admitted.notices.is_empty() => {
            Admitted::default().with_text(&whole.text)
        }
        _ => admitted,
    })
}

fn unsupported() -> Report {
    let message = "audio and other kinds of content are not supported";
    Report::new(Code::UnsupportedFormat, message, GO_ON)
}
