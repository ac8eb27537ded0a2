use attache_testkit::images::{decode, encode, photo};
use image::{GenericImageView, ImageFormat};
use serde_json::json;

use crate::samples::{DRAWING, pdf, report};
use crate::sandbox::Sandbox;

#[test]
fn with_conversion_off_a_file_is_refused_by_name_until_it_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("report.pdf", report(1, 0));
    sandbox.write("a.bmp", encode(&photo(80, 60), ImageFormat::Bmp));
    sandbox.run(&["run", "See @report.pdf and @a.bmp"]).ok();
    let converted = sandbox.provider.take_one();
    assert!(converted.images.len() == 1 && converted.text.contains("leaf 1"));

    sandbox.configure(json!({ "attachment": { "convert": false } }));
    for (file, kind) in [("report.pdf", "a PDF document"), ("a.bmp", "BMP")] {
        for command in [&["run", "-f", file][..], &["read", file], &["admit", file]] {
            sandbox.run(command).fails(1, &["unsupported_format", kind, "--convert"]);
            sandbox.run(&[command, &["--convert"]].concat()).ok();
        }
    }
}

#[test]
fn a_damaged_or_oversized_document_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("damaged.pdf", "%PDF-1.7\nnothing more");
    sandbox.run(&["run", "-f", "damaged.pdf"]).fails(1, &["corrupt_document"]);
    sandbox.write("report.pdf", report(9, 0));
    sandbox.configure(json!({ "attachment": { "document": { "max_bytes": 1000 } } }));
    sandbox.run(&["run", "-f", "report.pdf"]).fails(1, &["source_too_large", "1000-byte"]);
}

#[test]
fn a_pages_picture_shows_it_upright_on_white() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", pdf([DRAWING]));
    sandbox.run(&["run", "-f", "a.pdf"]).ok();
    let picture = decode(&sandbox.provider.take_one().images[0]);
    let (width, height) = picture.dimensions();
    let near_left = |y| picture.get_pixel(width / 5, y).0;
    assert_eq!([near_left(height / 8), near_left(height * 7 / 8)], [[255; 4], [255, 0, 0, 255]]);
}

#[test]
#[ignore = "waits out the time limit"]
#[cfg(unix)]
fn a_converter_that_hangs_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("a.heic", HEIC);
    sandbox.configure(json!({ "attachment": { "heif_converter": ["sleep", "600"] } }));
    sandbox.run(&["admit", "a.heic"]).fails(1, &["conversion_timeout", "30 seconds"]);
}

#[test]
fn every_page_of_a_tiff_arrives() {
    let sandbox = Sandbox::new();
    let mut pages = std::io::Cursor::new(Vec::new());
    let mut tiff = tiff::encoder::TiffEncoder::new(&mut pages).unwrap();
    for shade in [9, 200] {
        tiff.write_image::<tiff::encoder::colortype::Gray8>(40, 40, &[shade; 1600]).unwrap();
    }
    sandbox.write("b.tiff", pages.into_inner());
    sandbox.run(&["run", "See @b.tiff"]).ok();
    let images = sandbox.provider.take_one().images;
    assert!(images.iter().map(|image| decode(image).get_pixel(0, 0)[0]).eq([9, 200]));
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
    let convert = |file| sandbox.run(&["run", "-f", file]);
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
    sandbox.configure(json!({ "attachment": { "convert": false } }));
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
