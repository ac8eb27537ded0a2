//! Small documents are damaged at random, and none may make a parser panic.

use std::io::{Cursor, Write};
use std::panic::catch_unwind;
use std::sync::Arc;

use attache_document::InProcess;
use attache_model::document::{FigureId, ParseError, Parser, Signature};
use fastrand::Rng;
use zip::write::SimpleFileOptions;

const ROUNDS: u64 = 150;
const ODD_NUMBERS: [&str; 6] = ["0", "-1", "", "2.5", "4294967296", "18446744073709551615"];

/// The members of a package by path, or one file with no path.
type Parts = Vec<(&'static str, String)>;

/// Cuts out or repeats a stretch, or changes a number or a character.
fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut pieces: Vec<_> = text.split_inclusive(['>', '\n', '}']).map(str::to_owned).collect();
    let at = rng.usize(..pieces.len());
    match rng.u8(..5) {
        0 => pieces[at].clear(),
        1 => pieces.insert(rng.usize(..pieces.len()), pieces[at].clone()),
        2 => {
            let place = pieces[at].floor_char_boundary(rng.usize(..pieces[at].len()));
            pieces[at].insert(place, ['é', '\u{202e}', '|', '\n', '\\'][rng.usize(..5)]);
        }
        _ => {
            let digits: Vec<_> = text.match_indices(|c: char| c.is_ascii_digit()).collect();
            if let Some((at, _)) = rng.choice(digits) {
                let number = ODD_NUMBERS[rng.usize(..ODD_NUMBERS.len())];
                return [&text[..at], number, &text[at + 1..]].concat();
            }
        }
    }
    pieces.concat()
}

fn file(parts: &Parts) -> Vec<u8> {
    if let [("", text)] = &parts[..] {
        return text.clone().into();
    }
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (path, text) in parts {
        archive.start_file(*path, stored).expect("it is in memory");
        archive.write_all(text.as_bytes()).expect("it is in memory");
    }
    archive.finish().expect("it is in memory").into_inner()
}

/// Asks for all that a document has, and gives its text.
fn read_all(file: Vec<u8>, signature: Signature) -> Result<String, ParseError> {
    let mut document = InProcess.open(Arc::new(file), signature, Arc::new(|| false))?;
    let overview = document.overview();
    for index in 0..overview.members.len() {
        document.member(index)?;
    }
    let mut text = String::new();
    for number in 1..=overview.sections {
        let section = document.read(number..=number, usize::MAX)?.remove(0);
        // Drawing a page takes too long to do it this often.
        if signature != Signature::Pdf {
            let figures =
                (0..section.figures.len()).map(|index| FigureId { section: number, index });
            document.draw(&figures.collect::<Vec<_>>());
        }
        text += &section.text;
    }
    Ok(text)
}

/// The last part is the one that is damaged.
fn survives(signature: Signature, parts: &Parts) {
    let whole = read_all(file(parts), signature).expect("the whole document is read");
    assert!(whole.contains("Lantern"), "{whole}");
    for seed in 0..ROUNDS {
        let mut rng = Rng::with_seed(seed);
        let mut parts = parts.clone();
        let (_, text) = parts.last_mut().expect("it has a part");
        for _ in 0..rng.u8(1..4) {
            *text = mutate(text, &mut rng);
        }
        let text = text.clone();
        let outcome = catch_unwind(|| read_all(file(&parts), signature));
        assert!(outcome.is_ok(), "seed {seed} panics on:\n{text}");
    }
}

const OOXML: &str = "http://schemas.openxmlformats.org";

fn relationship(kind: &str, target: &str) -> String {
    format!(
        r#"<Relationships xmlns="{OOXML}/package/2006/relationships"><Relationship Id="r1" Type="{OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>"#
    )
}

fn office(main: &'static str, kind: &str, parts: Parts) -> Parts {
    let types = format!(
        r#"<Types xmlns="{OOXML}/package/2006/content-types"><Override PartName="/{main}" ContentType="application/vnd.openxmlformats-officedocument.{kind}.main+xml"/></Types>"#
    );
    let root = relationship("officeDocument", main);
    [vec![("[Content_Types].xml", types), ("_rels/.rels", root)], parts].concat()
}

#[test]
fn word() {
    let body = format!(
        r#"<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main"><w:body><w:p><w:pPr><w:outlineLvl w:val="1"/></w:pPr><w:r><w:rPr><w:sz w:val="24"/><w:color w:val="102030"/></w:rPr><w:t>Lantern</w:t></w:r></w:p><w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>wick</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>oil</w:t></w:r></w:p><w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/><w:vMerge w:val="restart"/></w:tcPr><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc></w:tr><w:tr><w:tc><w:tcPr><w:vMerge/></w:tcPr><w:p/></w:tc><w:tc><w:p/></w:tc></w:tr></w:tbl></w:body></w:document>"#
    );
    let main = "word/document.xml";
    survives(Signature::Zip, &office(main, "wordprocessingml.document", vec![(main, body)]));
}

#[test]
fn excel() {
    let book = format!(
        r#"<workbook xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships"><sheets><sheet name="A" sheetId="1" r:id="r1"/></sheets></workbook>"#
    );
    let sheet = format!(
        r#"<worksheet xmlns="{OOXML}/spreadsheetml/2006/main"><cols><col min="3" max="4" hidden="1"/></cols><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>Lantern</t></is></c><c r="C1" s="0"><v>7</v></c></row><row r="2" hidden="1"><c r="A2" t="s"><v>0</v></c></row><row r="3"><c r="B3"><f t="shared" si="0" ref="B3:B4">A1+1</f></c></row><row r="4"><c r="B4"><f t="shared" si="0"/></c></row></sheetData><mergeCells><mergeCell ref="A1:B1"/></mergeCells></worksheet>"#
    );
    let parts = vec![
        ("xl/workbook.xml", book),
        ("xl/_rels/workbook.xml.rels", relationship("worksheet", "sheet.xml")),
        ("xl/sheet.xml", sheet),
    ];
    survives(Signature::Zip, &office("xl/workbook.xml", "spreadsheetml.sheet", parts));
}

#[test]
fn powerpoint() {
    let spaces = format!(
        r#"xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships""#
    );
    let show = format!(
        r#"<p:presentation {spaces}><p:sldIdLst><p:sldId id="256" r:id="r1"/></p:sldIdLst><p:sldSz cx="9000000" cy="6000000"/></p:presentation>"#
    );
    let slide = format!(
        r#"<p:sld {spaces}><p:cSld><p:spTree><p:sp><p:nvSpPr><p:cNvPr id="2" name="a"/><p:nvPr/></p:nvSpPr><p:spPr><a:xfrm><a:off x="10" y="10"/><a:ext cx="900000" cy="900000"/></a:xfrm></p:spPr><p:txBody><a:p><a:pPr lvl="1"/><a:r><a:rPr sz="1800"/><a:t>Lantern</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>"#
    );
    let main = "ppt/presentation.xml";
    let parts = vec![
        (main, show),
        ("ppt/_rels/presentation.xml.rels", relationship("slide", "slide.xml")),
        ("ppt/slide.xml", slide),
    ];
    survives(Signature::Zip, &office(main, "presentationml.presentation", parts));
}

#[test]
fn open_document() {
    let table = r#"<table:table table:name="A"><table:table-column table:number-columns-repeated="2" table:visibility="collapse"/><table:table-row table:number-rows-repeated="2"><table:table-cell table:number-columns-repeated="2"/><table:table-cell table:number-columns-spanned="2" office:value-type="string"><text:p>Lantern<text:s text:c="2"/>wick</text:p></table:table-cell></table:table-row></table:table>"#;
    let prose = r#"<text:h text:outline-level="2">Lantern</text:h><text:list><text:list-item text:start-value="3"><text:p>wick</text:p></text:list-item></text:list>"#;
    let spaces = ["office", "text", "table"]
        .map(|name| format!(r#"xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#))
        .join(" ");
    for (kind, body) in [("spreadsheet", table.to_owned()), ("text", [prose, table].concat())] {
        let content = format!(
            "<office:document-content {spaces}><office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
        );
        let media_type = format!("application/vnd.oasis.opendocument.{kind}");
        survives(Signature::Zip, &vec![("mimetype", media_type), ("content.xml", content)]);
    }
}

#[test]
fn pdf() {
    let text = "%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 90]/Rotate 0/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>
/Annots[<</Subtype/Text/Rect[5 5 9 9]/Contents(note)>>]>> endobj
4 0 obj <</Length 105>> stream
BT /F 12 Tf 1 0 0 1 20 60 Tm (Lantern) Tj
0 -20 Td 0 Tr [(wi) 9 (ck)] TJ ET
0 0 0 rg 15 35 60 18 re f 0 g
endstream endobj
trailer <</Root 1 0 R>>
%%EOF";
    survives(Signature::Pdf, &vec![("", text.to_owned())]);
}

#[test]
fn rtf() {
    let text = r"{\rtf1\ansi\ansicpg1252{\colortbl;\red9\green9\blue9;}{\cf1\fs24 Lantern\'e9\u233?}{\v oil}{\pict\pngblip 89504e47}{\*\x\bin2 ab}\par{\trowd\cellx900\intbl a\cell\row}}";
    survives(Signature::Rtf, &vec![("", text.to_owned())]);
}

#[test]
fn notebook() {
    let text = r#"{"cells":[{"cell_type":"markdown","source":["Lantern ![a](attachment:a.png)"],"attachments":{"a.png":{"image/png":"iVBORw0KGgo="}}},{"cell_type":"code","execution_count":1,"metadata":{},"source":"1","outputs":[{"output_type":"stream","text":["\u001b[31m2\r3"]},{"output_type":"display_data","data":{"image/png":"iVBORw0KGgo="}}]}],"nbformat":4}"#;
    survives(Signature::Notebook, &vec![("", text.to_owned())]);
}

#[test]
fn mail() {
    let text = "From: =?utf-8?q?Ren=C3=A9?= <a@example.com>
Date: Mon, 4 Jan 2021 10:00:00 +0100
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=iso-8859-1

<h1>Lantern</h1><ol start=\"3\"><li>wick</li></ol><table><tr><td colspan=\"2\" style=\"font-size:9px;color:#102030\">&#233;</td></tr></table>
--b
Content-Disposition: attachment; filename=\"a1.txt\"
Content-Transfer-Encoding: base64

b2ls
--b--
";
    survives(Signature::Mail, &vec![("", text.to_owned())]);
}
