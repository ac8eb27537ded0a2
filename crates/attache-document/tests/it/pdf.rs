//! PDF files, written here as content streams on a page of 400 by 300 points.

mod annotations;
mod corpus;
mod file;
mod hidden;
mod layout;
mod meaning;
mod pictures;
mod words;

use attache_model::document::{Document, FigureId, Section};

use crate::support::open;

/// What every page can use: three fonts, `/Half` and `/Clear` for alpha, and `/Multiply`.
const RESOURCES: &str = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica\
    /Encoding/WinAnsiEncoding>>/Mono<</Type/Font/Subtype/Type1/BaseFont/Courier>>\
    /Japanese<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-H\
    /DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3\
    /CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>\
    /FontDescriptor<</FontName/HeiseiMin-W3/Flags 6>>>>]>>>>\
    /ExtGState<</Half<</ca 0.4>>/Clear<</ca 0>>/Multiply<</BM/Multiply>>>>";

/// Its pages are objects 100 and up, and what [`Self::object`] adds is 3 and up.
#[derive(Default)]
struct Pdf {
    catalog: String,
    resources: String,
    trailer: String,
    objects: Vec<String>,
    pages: Vec<TestPage>,
}

struct TestPage {
    content: String,
    entries: String,
}

impl Pdf {
    fn of(content: &str) -> Self {
        Self::default().page(content, "")
    }

    fn page(mut self, content: &str, entries: &str) -> Self {
        self.pages.push(TestPage { content: content.to_owned(), entries: entries.to_owned() });
        self
    }

    fn object(mut self, object: &str) -> Self {
        self.objects.push(object.to_owned());
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let Self { catalog, resources, trailer, .. } = self;
        let count = self.pages.len();
        let kids: String = (100..100 + count).map(|number| format!("{number} 0 R ")).collect();
        let mut objects = vec![
            (1, format!("<</Type/Catalog/Pages 2 0 R{catalog}>>")),
            (
                2,
                format!(
                    "<</Type/Pages/Count {count}/Kids[{kids}]/MediaBox[0 0 400 300]\
                     /Resources<<{RESOURCES}{resources}>>>>"
                ),
            ),
        ];
        objects.extend((3..).zip(self.objects.iter().cloned()));
        for (number, TestPage { content, entries }) in (100..).zip(&self.pages) {
            let contents = number + count;
            let page = format!("<</Type/Page/Parent 2 0 R/Contents {contents} 0 R{entries}>>");
            objects.extend([(number, page), (contents, stream("", content))]);
        }
        let mut file = "%PDF-1.7\n".to_owned();
        let mut table = String::new();
        for (number, object) in objects {
            table += &format!("{number} 1\n{:010} 00000 n \n", file.len());
            file += &format!("{number} 0 obj\n{object}\nendobj\n");
        }
        let trailer = format!("trailer\n<</Size {}/Root 1 0 R{trailer}>>", 100 + 2 * count);
        format!("{file}xref\n{table}{trailer}\nstartxref\n{}\n%%EOF\n", file.len()).into_bytes()
    }

    fn open(&self) -> Box<dyn Document> {
        open("test.pdf", &self.bytes()).expect("the test file is readable")
    }

    fn first_page(&self) -> Section {
        self.open().read(1..=1, usize::MAX).expect("the test file is readable").remove(0)
    }

    fn picture(&self) -> Vec<u8> {
        self.open()
            .draw(&[FigureId { section: 1, index: 0 }])
            .remove(0)
            .expect("the test file is readable")
    }
}

fn stream(entries: &str, data: &str) -> String {
    format!("<<{entries}/Length {}>>stream\n{data}\nendstream", data.len())
}

/// Words in 12-point Helvetica.
fn text(x: u32, y: u32, words: &str) -> String {
    format!("BT /F 12 Tf {x} {y} Td ({words}) Tj ET ")
}

/// A grey image over `place`, which is `x y width height`. `shade` gives each pixel, from the top.
fn image(place: [u32; 4], size: [u32; 2], shade: impl Fn(u32, u32) -> u8) -> String {
    let ([x, y, width, height], [columns, rows]) = (place, size);
    let pixels = (0..rows * columns).map(|at| format!("{:02x}", shade(at % columns, at / columns)));
    let pixels: String = pixels.collect();
    format!(
        "q {width} 0 0 {height} {x} {y} cm BI /W {columns} /H {rows} /CS /G /BPC 8 /F /AHx \
         ID {pixels}> EI Q "
    )
}

/// A scan of the whole page, with something like print from 195 to 215 points up.
fn scan() -> String {
    image(
        [0, 0, 400, 300],
        [200, 60],
        |x, y| if (17..21).contains(&y) && x % 2 == 0 { 0 } else { 240 },
    )
}

/// The red, green and blue of a PNG of the page, at a place in points.
fn colour_at(picture: &[u8], x: usize, y: usize) -> [u8; 3] {
    let mut reader = png::Decoder::new(std::io::Cursor::new(picture))
        .read_info()
        .expect("the test file is readable");
    let mut pixels = vec![0; reader.output_buffer_size().expect("the test file is readable")];
    let width = reader.next_frame(&mut pixels).expect("the test file is readable").width as usize;
    pixels.as_chunks().0[(300 - y) * width / 400 * width + x * width / 400]
}
