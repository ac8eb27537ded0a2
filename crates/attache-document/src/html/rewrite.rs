//! Rewrites a page as plain XHTML that holds only what is seen.

use std::collections::HashMap;

use attache_model::document::ParseError;
use markup5ever_rcdom::{Handle, NodeData};

use super::element::{Element, attribute, descendants, name, text};
use super::style::{Inherited, Style, StyleSheet, without_comments};
use super::{Resources, data_url};
use crate::xml::{check_depth, escaped};

/// anydoc ends a line at a paragraph, and not at every block.
const BLOCK_EDGE: &str = "<p/>";
const KEPT_ATTRIBUTES: [&str; 9] =
    ["href", "colspan", "rowspan", "start", "type", "display", "encoding", "open", "close"];

/// A page without its hidden parts.
#[derive(Default)]
pub(super) struct Rewritten {
    pub(super) xhtml: String,
    /// The files of its pictures, by the paths that `xhtml` gives them.
    pub(super) pictures: Vec<(String, Vec<u8>)>,
    pub(super) hidden_runs: usize,
    pub(super) hidden_pictures: usize,
    pub(super) has_drawing: bool,
}

impl Rewritten {
    pub(super) fn new(document: &Handle, resources: Resources) -> Result<Self, ParseError> {
        let css = style_sheets(document, resources);
        let mut rewriter = Rewriter {
            sheet: StyleSheet::parse(&css),
            resources,
            paths: HashMap::new(),
            page: Self { xhtml: "<html><body>".to_owned(), ..Self::default() },
        };
        let context = Context { inherited: Inherited::PAGE, depth: 0, is_in_layout: false };
        rewriter.children(document, None, context)?;
        rewriter.push("</body></html>");
        Ok(rewriter.page)
    }
}

fn style_sheets(document: &Handle, resources: Resources) -> String {
    let is_for_screens = |node: &Handle| {
        attribute(node, "media").is_none_or(|media| matches!(media.trim(), "" | "all" | "screen"))
    };
    let sheets =
        descendants(document).filter(is_for_screens).filter_map(|node| match name(&node) {
            "style" => Some(text(&node)),
            "link" if attribute(&node, "rel")?.eq_ignore_ascii_case("stylesheet") => Some(
                encoding_rs::UTF_8.decode(&resources(&attribute(&node, "href")?)?).0.into_owned(),
            ),
            _ => None,
        });
    sheets.map(|css| without_comments(&css)).collect()
}

#[derive(Clone, Copy)]
struct Context {
    inherited: Inherited,
    depth: usize,
    /// Whether the nearest table only arranges the page.
    is_in_layout: bool,
}

struct Rewriter<'a, 'b> {
    sheet: StyleSheet<'a>,
    resources: Resources<'b>,
    /// Where each picture's address leads, so that a file is unpacked once.
    paths: HashMap<String, String>,
    page: Rewritten,
}

impl Rewriter<'_, '_> {
    fn children(
        &mut self,
        node: &Handle,
        parent: Option<&Element>,
        context: Context,
    ) -> Result<(), ParseError> {
        check_depth(context.depth)?;
        let siblings = node.children.borrow();
        let is_list = matches!(name(node), "ul" | "ol");
        for (index, child) in siblings.iter().enumerate() {
            // Browsers show what strays between a list's items, such as an inner list.
            let is_stray = is_list && name(child) != "li" && has_words(&text(child));
            self.push(if is_stray { "<li>" } else { "" });
            match &child.data {
                NodeData::Text { contents } => self.text(&contents.borrow(), context.inherited),
                NodeData::Element { .. } => {
                    self.element(&Element { siblings: &siblings, index, parent }, context)?;
                }
                _ => {}
            }
            self.push(if is_stray { "</li>" } else { "" });
        }
        Ok(())
    }

    fn text(&mut self, text: &str, inherited: Inherited) {
        if inherited.shows_text() {
            self.push(&escaped(text));
        } else {
            self.page.hidden_runs += usize::from(has_words(text));
            self.push(" ");
        }
    }

    fn element(&mut self, element: &Element, mut context: Context) -> Result<(), ParseError> {
        let node = element.node();
        if is_never_shown(name(node)) {
            return Ok(());
        }
        let style = self.sheet.style_of(element);
        if style.hides_all() || attribute(node, "hidden").is_some() {
            self.page.hidden_runs += usize::from(has_words(&text(node)));
            self.page.hidden_pictures += descendants(node).filter(is_picture).count();
            return Ok(());
        }
        context.inherited = context.inherited.with(&style);
        context.depth += 1;
        match name(node) {
            _ if is_picture(node) && context.inherited.is_visible => self.picture(node),
            _ if is_picture(node) => self.page.hidden_pictures += 1,
            "svg" => self.page.has_drawing |= descendants(node).all(|it| name(&it) != "image"),
            "table" => context.is_in_layout = is_layout(node),
            _ => {}
        }
        let (opening, closing) = tags(node, &style, context.is_in_layout);
        self.push(&opening);
        self.children(node, Some(element), context)?;
        self.push(&closing);
        Ok(())
    }

    fn picture(&mut self, node: &Handle) {
        let address = attribute(node, "src").or_else(|| attribute(node, "href"));
        let Some(address) = address else {
            return;
        };
        let path = self.paths.entry(address).or_insert_with_key(|address| {
            let Some(file) = data_url(address).or_else(|| (self.resources)(address)) else {
                return "elsewhere:picture".to_owned();
            };
            let path = self.page.pictures.len().to_string();
            self.page.pictures.push((path.clone(), file));
            path
        });
        let alt = escaped(&attribute(node, "alt").unwrap_or_default());
        self.page.xhtml += &format!(r#"<img src="{path}" alt="{alt}"/>"#);
    }

    fn push(&mut self, xhtml: &str) {
        self.page.xhtml.push_str(xhtml);
    }
}

/// What stands before and after an element's content.
fn tags(node: &Handle, style: &Style, is_in_layout: bool) -> (String, String) {
    let name = name(node);
    let is_table_part = matches!(name, "table" | "thead" | "tbody" | "tfoot" | "tr" | "td" | "th");
    if is_plain_block(name) || is_in_layout && (is_table_part || name == "caption") {
        return (BLOCK_EDGE.to_owned(), BLOCK_EDGE.to_owned());
    }
    // Without its marks, 10² would read as 102.
    if matches!(name, "sup" | "sub") {
        return (format!("&lt;{name}>"), format!("&lt;/{name}>"));
    }
    let is_plain_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if !is_plain_name || matches!(name, "html" | "body" | "img" | "image" | "noscript") {
        return Default::default();
    }
    let mut opening = format!("<{name}");
    for kept in KEPT_ATTRIBUTES {
        if let Some(value) = attribute(node, kept) {
            opening += &format!(r#" {kept}="{}""#, escaped(&value));
        }
    }
    let emphasis = ["font-weight", "font-style", "text-decoration"]
        .into_iter()
        .filter_map(|property| Some(format!("{property}:{};", style.get(property)?)));
    opening += &format!(r#" style="{}">"#, escaped(&emphasis.collect::<String>()));
    (opening, format!("</{name}>"))
}

/// A speck that tracks the reader or spaces the page is no picture.
fn is_picture(node: &Handle) -> bool {
    let is_speck = |side| matches!(attribute(node, side).as_deref(), Some("0" | "1"));
    matches!(name(node), "img" | "image") && !is_speck("width") && !is_speck("height")
}

fn is_never_shown(name: &str) -> bool {
    const NAMES: [&str; 11] = [
        "head", "title", "style", "script", "template", "iframe", "noembed", "noframes",
        "datalist", "desc", "metadata",
    ];
    NAMES.contains(&name)
}

fn is_plain_block(name: &str) -> bool {
    const NAMES: [&str; 18] = [
        "address",
        "article",
        "aside",
        "center",
        "dd",
        "details",
        "div",
        "dl",
        "dt",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "main",
        "nav",
        "section",
        "summary",
    ];
    NAMES.contains(&name)
}

/// Mail is laid out with tables, and a Markdown cell could not hold their blocks.
fn is_layout(table: &Handle) -> bool {
    let has_columns = |row: Handle| {
        row.children.borrow().iter().filter(|cell| matches!(name(cell), "td" | "th")).count() > 1
    };
    attribute(table, "role").as_deref() == Some("presentation")
        || descendants(table).skip(1).any(|node| name(&node) == "table")
        || !descendants(table).any(has_columns)
}

fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}
