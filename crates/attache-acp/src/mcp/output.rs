//! Admits what an MCP tool returns.

use agent_client_protocol::v1::schema::ContentBlock;
use attache_engine::content::{
    AdmitError, AdmitErrorKind, Admitted, Admitter, Attachment, Notice, Part, Report, Source,
};
use rmcp::model::CallToolResult;

use crate::blocks;

const NAME: &str = "output";

/// A block that is refused becomes its error, so the rest of the result still arrives.
pub(super) fn admit(result: CallToolResult, admitter: &Admitter) -> Admitted {
    let mut output = Admitted::default();
    for block in blocks_of(result) {
        let admitted = match block {
            ContentBlock::Text(text) => admit_text(text.text, admitter),
            block => blocks::admit(block, admitter).and_then(|other| check_labels(other, admitter)),
        };
        output.extend(admitted.unwrap_or_else(|report| in_place_of_refused(&report)));
    }
    output
}

/// Neighbouring texts are joined, since a server may send each line of a file as a block.
fn blocks_of(result: CallToolResult) -> Vec<ContentBlock> {
    let mut blocks = Vec::new();
    for block in result.content {
        let block = serde_json::to_value(block).and_then(serde_json::from_value);
        match (blocks.last_mut(), block.unwrap_or_else(|error| error.to_string().into())) {
            (Some(ContentBlock::Text(earlier)), ContentBlock::Text(next)) => {
                earlier.text.extend(["\n", &next.text]);
            }
            (_, block) => blocks.push(block),
        }
    }
    if blocks.is_empty() {
        blocks.extend(result.structured_content.map(|value| value.to_string().into()));
    }
    blocks
}

fn admit_text(text: String, admitter: &Admitter) -> Result<Admitted, Report> {
    let admitted = admitter.admit(Attachment::from(Source::Piped(text.into())).named(NAME))?;
    Ok(match &admitted.parts[..] {
        // Only a text that was cut needs the markers, which say so.
        [Part::File(whole)] if whole.extent.is_none() => Admitted::default().with_text(&whole.text),
        _ => admitted,
    })
}

/// A link has no bytes to admit, but its fields are the server's text.
fn check_labels(admitted: Admitted, admitter: &Admitter) -> Result<Admitted, Report> {
    if admitted.parts.iter().any(|part| admitter.rules().deny.is_private_key(&part.to_text())) {
        return Err(AdmitError::new(NAME.to_owned(), AdmitErrorKind::PrivateKey).into());
    }
    Ok(admitted)
}

fn in_place_of_refused(report: &Report) -> Admitted {
    let mut refused = Admitted::from(Part::text(report.to_string()));
    refused.notices.push(Notice::new(
        report.code,
        format!("part of a tool's result was refused: {}", report.message),
    ));
    refused
}
