//! `zoom`: a closer look at a box in an image, a page or a frame.

use attache_admit::{Pictures, Subject};
use attache_model::{DocumentPart, ImagePart, Part, Report, Selection, Span, ToolSpec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::context::{Context, InReach};
use crate::named::Named;
use crate::output::{ToolOutput, ToolResult};
use crate::read::moment;
use crate::tool::Tool;

const IN_THOUSANDTHS: &str = "Enlarges a box of an image, PDF page or frame at full detail, to \
    read what is small. The box is in thousandths (0-1000) of the whole picture's width and height, \
    never of an earlier zoom.";

/// The `zoom` tool, which is of use only to a model that takes images.
pub struct Zoom;

impl Zoom {
    /// The tool as it is described to a model that writes boxes in `thousandths`, or else in pixels.
    pub fn spec_in(thousandths: bool) -> ToolSpec {
        let description = if thousandths { IN_THOUSANDTHS } else { Self::DESCRIPTION };
        ToolSpec { description: description.to_owned(), ..Self::spec() }
    }
}

impl Tool for Zoom {
    const NAME: &'static str = "zoom";
    const DESCRIPTION: &'static str = "Enlarges a box of an image, PDF page or frame at full \
        detail, to read what is small. The box is in pixels of the whole picture as you got it, \
        never of an earlier zoom.";
    type Arguments = ZoomArguments;

    async fn run(&self, context: &Context, arguments: ZoomArguments) -> ToolResult {
        context.blocking(|context| zoom(context, arguments)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ZoomArguments {
    /// A path from the project root, or an attachment's sha256: id or name
    #[serde(alias = "filePath", alias = "file_path", alias = "id", alias = "attachment")]
    path: String,
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
    /// A document's page or slide
    #[serde(alias = "pages")]
    page: Option<usize>,
    /// A recording's time, in seconds
    #[schemars(with = "Option<f64>")]
    at: Option<Value>,
}

fn zoom(context: &Context, arguments: ZoomArguments) -> ToolResult {
    let ZoomArguments { left, top, right, bottom, page, .. } = arguments;
    let edges = [left, top, right, bottom];
    let zoom = attache_admit::Zoom { edges, page, at: moment(arguments.at.as_ref())? };
    let named = Named::find(context, &arguments.path)?;
    let notes = named.remarks();
    let reader = context.reader(Pictures::All);
    let zoomed = if let Subject::Attached { part: Part::Image(picture), .. } = &named.subject
        && let Some(document) = document_showing(context, picture)?
    {
        reader.zoom_in_view(&document, picture, zoom, &context.sight)
    } else {
        let pages = page.map(|page| Span::new(page, page));
        reader.zoom(
            named.holding(Selection { pages, ..Selection::default() }),
            zoom,
            &context.sight,
        )
    };
    let mut output = ToolOutput::from(zoomed?);
    output.parts.extend(notes.into_iter().map(Part::text));
    Ok(output)
}

/// The document in whose view a picture is. A tool's result keeps no file, so the attachment that
/// it was read from stands in for it.
fn document_showing(
    context: &Context,
    picture: &ImagePart,
) -> Result<Option<DocumentPart>, Report> {
    let InReach { from_user, from_tools } = context.attachments.in_reach()?;
    let documents = || from_user.iter().chain(&from_tools).filter_map(Part::as_document);
    let showing = documents().find(|document| document.view.pictures().any(|it| it == picture));
    Ok(showing.map(|showing| {
        let kept = documents().find(|kept| kept.id == showing.id && kept.original.is_some());
        kept.filter(|_| showing.original.is_none()).unwrap_or(showing).clone()
    }))
}
