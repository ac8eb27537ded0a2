//! OpenDocument texts, presentations and spreadsheets.

mod rewrite;
mod scene;
mod sheets;
mod slides;
mod source;
mod styles;

use anydoc::Format;
use attache_model::document::{DocumentKind, ParseError};
use roxmltree::Node;

use self::rewrite::Rewriter;
use self::scene::Scene;
use self::source::Source;
use self::styles::Styles;
use crate::markdown::Markdown;
use crate::package::Package;
use crate::parsed::Parsed;
use crate::xml::{self, ByName};

/// Opens a package whose media type ends in `subtype`.
pub(crate) fn open(mut package: Package, subtype: &str) -> Result<Parsed, ParseError> {
    let read = match subtype.trim_end_matches("-template") {
        "text" | "text-master" | "text-web" => read_text,
        "presentation" => slides::read,
        "spreadsheet" => sheets::read,
        _ => {
            let what = "an OpenDocument drawing, formula or database".to_owned();
            return Err(ParseError::Unsupported { what });
        }
    };
    if let Some(manifest) = package.find_text("META-INF/manifest.xml")?
        && xml::parse(&manifest)?.root().all("encryption-data").next().is_some()
    {
        return Err(ParseError::Encrypted);
    }
    let content = package.text("content.xml")?;
    let content = xml::parse(&content)?;
    let styles = package.find_text("styles.xml")?.unwrap_or_else(|| "<styles/>".to_owned());
    let styles = xml::parse(&styles)?;

    let body = content.root_element().child("body").and_then(|body| body.first_element_child());
    let body = body.ok_or_else(|| ParseError::damaged("it has no body"))?;
    let styles = Styles::new(styles.root_element(), content.root_element());
    read(body, &mut Source { package, styles })
}

fn read_text<'a>(body: Node<'a, 'a>, source: &mut Source<'a>) -> Result<Parsed, ParseError> {
    let mut markdown = Markdown::default();
    let mut xml = String::new();
    let ink = source.styles.page_ink();
    let margins = source.styles.margins();
    let mut rewriter =
        Rewriter { source, scene: &Scene::default(), markdown: &mut markdown, xml: &mut xml };
    rewriter.children(body, ink);
    rewriter.margins(&margins);
    let content = source.convert(body, &xml, Format::Odt)?;
    content.write(&content.blocks, &mut markdown);
    Ok(Parsed::new(DocumentKind::Odt, vec![markdown.finish()]))
}
