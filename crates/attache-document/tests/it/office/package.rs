//! Builds Office packages part by part.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const SCHEMAS: &str = "http://schemas.openxmlformats.org";
const NAMESPACES: [(&str, &str); 11] = [
    ("w", "wordprocessingml/2006/main"),
    ("wp", "drawingml/2006/wordprocessingDrawing"),
    ("a", "drawingml/2006/main"),
    ("c", "drawingml/2006/chart"),
    ("pic", "drawingml/2006/picture"),
    ("xdr", "drawingml/2006/spreadsheetDrawing"),
    ("p", "presentationml/2006/main"),
    ("m", "officeDocument/2006/math"),
    ("r", "officeDocument/2006/relationships"),
    ("mc", "markup-compatibility/2006"),
    ("x", "spreadsheetml/2006/main"),
];

pub(super) const CHART: &str = r#"<c:chart>
    <c:title><c:tx><c:rich><a:p><a:r><a:t>Share</a:t></a:r></a:p></c:rich></c:tx></c:title>
    <c:plotArea><c:pieChart><c:ser><c:tx><c:v>2026</c:v></c:tx>
    <c:cat><c:strLit><c:pt idx="0"><c:v>North</c:v></c:pt><c:pt idx="1"><c:v>South</c:v></c:pt></c:strLit></c:cat>
    <c:val><c:numLit><c:formatCode>0%</c:formatCode><c:pt idx="1"><c:v>0.4</c:v></c:pt></c:numLit></c:val>
    </c:ser></c:pieChart></c:plotArea></c:chart>"#;
pub(super) const CHART_TEXT: &str =
    "Chart (pie): Share\n\n|  | 2026 |\n|---|---|\n| South | 40% |\n";

#[derive(Default)]
pub(super) struct Package {
    parts: BTreeMap<String, Vec<u8>>,
    /// By the path of the part that holds them.
    links: BTreeMap<String, String>,
}

impl Package {
    /// `main` is the main part's path, and `kind` the end of its content type.
    pub(super) fn new(main: &str, kind: &str) -> Self {
        let types = format!(
            r#"<Types xmlns="{SCHEMAS}/package/2006/content-types">
            <Default Extension="xml" ContentType="application/xml"/><Override PartName="/{main}"
            ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/></Types>"#
        );
        Self::default().file("[Content_Types].xml", types).link("", "main", "officeDocument", main)
    }

    pub(super) fn file(mut self, path: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.parts.insert(path.to_owned(), contents.into());
        self
    }

    /// `root` is a tag's name, and may go on with its attributes.
    pub(super) fn xml(self, path: &str, root: &str, content: &str) -> Self {
        let declared =
            NAMESPACES.map(|(prefix, name)| format!(r#"xmlns:{prefix}="{SCHEMAS}/{name}""#));
        let default = format!(r#"xmlns="{SCHEMAS}/spreadsheetml/2006/main""#);
        let name = root.split(' ').next().unwrap();
        self.file(path, format!("<{root} {default} {}>{content}</{name}>", declared.join(" ")))
    }

    /// A `target` with a scheme lies outside the package.
    pub(super) fn link(mut self, from: &str, id: &str, kind: &str, target: &str) -> Self {
        let (folder, name) = from.rsplit_once('/').unwrap_or_default();
        let path = format!("{folder}/_rels/{name}.rels").trim_start_matches('/').to_owned();
        let (root, mode) = if target.contains(':') { ("", "External") } else { ("/", "Internal") };
        self.links.entry(path).or_default().push_str(&format!(
            r#"<Relationship Id="{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}"
            Target="{root}{target}" TargetMode="{mode}"/>"#
        ));
        self
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        for (path, links) in self.links {
            let xml = format!(
                r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#
            );
            self.parts.insert(path, xml.into());
        }
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, contents) in self.parts {
            zip.start_file(path, SimpleFileOptions::default()).unwrap();
            zip.write_all(&contents).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }
}

pub(super) fn png(side: u32) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, side, side).write_header().unwrap();
    writer.write_image_data(&vec![90; (side * side) as usize]).unwrap();
    writer.finish().unwrap();
    file
}
