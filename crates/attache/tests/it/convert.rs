use attache_testkit::images::{decode, encode, photo};
use image::{GenericImageView, ImageFormat};
use serde_json::json;

use crate::sandbox::Sandbox;

/// A PDF with one page for each content stream, and no cross-reference table.
pub(crate) fn pdf(pages: &[String]) -> String {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 3 + 2 * page)).collect();
    let font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{kids}]/MediaBox[0 0 400 100]{font}>>", pages.len()),
    ];
    for content in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(format!("<</Length {}>>stream\n{content}\nendstream", content.len()));
    }
    let body: String = (1..)
        .zip(objects)
        .map(|(number, object)| format!("{number} 0 obj\n{object}\nendobj\n"))
        .collect();
    format!("\n%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF")
}

pub(crate) fn page(number: usize) -> String {
    format!(
        "1 0 0 rg 0 0 20 20 re f BT /F 12 Tf 40 60 Td [(Pa) 20 (ge) -400 ({number})] TJ 0 -14 Td (below) Tj 0 900 Td (cropped) Tj ET"
    )
}

#[test]
fn a_pdf_is_converted_only_on_request_and_within_ten_pages() {
    let sandbox = Sandbox::new();
    sandbox.write("report.pdf", pdf(&(1..=12).map(page).collect::<Vec<_>>()));
    sandbox.write("damaged.pdf", "%PDF-1.7\nnothing more");
    let convert = |file| sandbox.run(&["run", "Read", "--convert", "-f", file]);
    sandbox
        .run(&["run", "-f", "report.pdf"])
        .fails(1, &["unsupported_format", "a PDF document", "--convert"]);
    convert("report.pdf").fails(1, &["too_many_pages", "12 pages", " report.pdf:1-10"]);
    convert("report.pdf:2-").fails(1, &["11 pages", " report.pdf:2-11"]);
    convert("report.pdf:13").fails(1, &["invalid_range", "12 pages"]);
    convert("damaged.pdf").fails(1, &["corrupt_document"]);

    convert("report.pdf:3-4").ok();
    let received = sandbox.provider.take_one();
    let picture = decode(&received.images[0]);
    assert_eq!((received.images.len(), picture.dimensions()), (2, (2000, 500)));
    assert_eq!(
        [picture.get_pixel(10, 490).0, picture.get_pixel(10, 10).0],
        [[255, 0, 0, 255], [255; 4]]
    );
    assert!(received.text.contains("page 4 of 12) -----\nPage 4\nbelow\n-"), "{}", received.text);
}

#[test]
fn a_text_only_model_gets_the_text_and_no_scan() {
    let sandbox = Sandbox::new();
    sandbox.write("report.pdf", pdf(&[page(1), "0 0 9 9 re f".into()]));
    let convert = |file| sandbox.run(&["run", "-m", "anthropic/blind", "--convert", "-f", file]);
    convert("report.pdf:2").fails(1, &["unsupported_capability", "no text"]);
    assert!(
        convert("report.pdf").ok().stderr.contains("only the text of report.pdf; 1 of its pages")
    );
    let received = sandbox.provider.take_one();
    assert!(
        received.images.is_empty()
            && received.text.contains("Page 1")
            && !received.text.contains("no longer shown")
    );
}

#[test]
fn a_page_with_too_much_text_keeps_its_picture() {
    let sandbox = Sandbox::new();
    sandbox.write("report.pdf", pdf(&[page(1)]));
    sandbox.configure(json!({ "attachment": { "text": { "max_lines": 1 } } }));
    let ended = sandbox.run(&["run", "--convert", "-f", "report.pdf"]).ok();
    assert!(ended.stderr.contains("page 1 of report.pdf goes without its text"));
    assert_eq!(sandbox.provider.take_one().images.len(), 1);
}

#[test]
#[ignore = "waits out the time limit"]
#[cfg(unix)]
fn a_converter_that_hangs_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("a.heic", HEIC);
    sandbox.configure(json!({ "attachment": { "heif_converter": ["sleep", "600"] } }));
    sandbox.run(&["admit", "--convert", "a.heic"]).fails(1, &["conversion_timeout", "30 seconds"]);
}

#[test]
fn only_the_users_own_file_turns_conversion_on() {
    let sandbox = Sandbox::new();
    sandbox.write("a.bmp", encode(&photo(80, 60), ImageFormat::Bmp));
    let mut pages = std::io::Cursor::new(Vec::new());
    let mut tiff = tiff::encoder::TiffEncoder::new(&mut pages).unwrap();
    (0..2).for_each(|_| {
        tiff.write_image::<tiff::encoder::colortype::Gray8>(40, 40, &[9; 1600]).unwrap()
    });
    sandbox.write("b.tiff", pages.into_inner());
    sandbox.configure(json!({ "attachment": { "convert": true } }));
    assert!(
        sandbox
            .run(&["run", "See @a.bmp and @b.tiff"])
            .ok()
            .stderr
            .contains("b.tiff has more than one page")
    );
    assert_eq!(sandbox.provider.take_one().images.len(), 2);
    for keys in [json!({ "convert": true }), json!({ "heif_converter": ["x"] })] {
        sandbox.write("attache.json", json!({ "attachment": keys }).to_string());
        sandbox.run(&["admit", "a.bmp"]).fails(1, &["invalid_config", "a project's file cannot"]);
    }
}

/// Only a header, which says that the colours are Display P3.
const HEIC: &[u8] = b"\0\0\0\x10ftypheic\0\0\0\0\0\0\0\x13colrnclx\0\x0c\0\x0d\0\x06\x80";

#[test]
#[cfg(unix)]
fn libheifs_output_is_not_turned_again_and_becomes_srgb() {
    use attache_testkit::containers::{exif, png_with};
    use attache_testkit::images::{png, solid};

    let sandbox = Sandbox::new();
    sandbox.write("a.heic", HEIC);
    sandbox.write("huge.heic", [HEIC, b"\0\0\0\x14ispe\0\0\0\0\0\0\xff\xff\0\0\xff\xff"].concat());
    let output = sandbox
        .write("out.png", png_with(&png(&solid(80, 40, [200, 100, 50, 255])), b"eXIf", &exif(6)));
    let converter = sandbox.project.join("wrapper");
    sandbox
        .configure(json!({ "attachment": { "heif_converter": [converter, output, "{output}"] } }));
    let convert = |file| sandbox.run(&["run", "--convert", "-f", file]);
    convert("a.heic").fails(1, &["converter_missing", "libheif-examples"]);

    sandbox.write("copy", "#!/bin/sh\ncp \"$1\" \"$2\"");
    assert!(sandbox.program("install", &["copy", "wrapper"]).status().unwrap().success());
    convert("huge.heic").fails(1, &["pixel_limit"]);
    convert("a.heic").ok();
    let picture = decode(&sandbox.provider.take_one().images[0]);
    let [red, _, blue, _] = picture.get_pixel(9, 9).0;
    assert!(
        picture.dimensions() == (80, 40) && red.abs_diff(215) < 4 && blue.abs_diff(31) < 5,
        "{red} {blue}"
    );
}

#[test]
#[ignore = "needs ATTACHE_CORPUS"]
fn files_of_the_corpus_are_refused_by_name_and_then_converted() {
    let folder = attache_testkit::corpus("formats/other");
    let sandbox = Sandbox::new();
    for file in attache_testkit::files_in(&folder) {
        let (path, format) =
            (file.to_str().unwrap(), file.extension().unwrap().to_str().unwrap().to_uppercase());
        if ["SVG", "ICO"].contains(&&*format) {
            continue;
        }
        sandbox.run(&["admit", path]).fails(1, &["unsupported_format", &format]);
        let converted = sandbox.run(&["admit", "--convert", path]);
        if path.contains("encrypted") {
            converted.fails(1, &["encrypted_document"]);
        } else if path.contains("animated") && !libheif_reads(&sandbox, path) {
            converted.fails(1, &["conversion_failed"]);
        } else if path.contains("iphone") {
            assert!(converted.ok().stdout.contains("1500x2000"));
        } else {
            converted.ok();
        }
    }
}

/// Only some versions read a sequence.
fn libheif_reads(sandbox: &Sandbox, path: &str) -> bool {
    sandbox.program("heif-convert", &[path, "probe.png"]).output().unwrap().status.success()
}
