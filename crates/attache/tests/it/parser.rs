//! The program as its own parser, and the pictures that only the parser reads.

use std::io::{Cursor, Write};
use std::process::Stdio;

use attache_testkit::images::decode;
use image::GenericImageView;
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::Gray8;

use crate::sandbox::{Ended, Sandbox};

/// A TIFF file with a page in each of these greys.
fn scan(greys: &[u8]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for &grey in greys {
        encoder.write_image::<Gray8>(40, 40, &[grey; 1600]).unwrap();
    }
    file.into_inner()
}

#[test]
fn every_page_of_a_tiff_arrives() {
    let sandbox = Sandbox::new();
    sandbox.write("scan.tiff", scan(&[20, 120, 220]));
    sandbox.run(&["run", "Read", "-f", "scan.tiff"]).ok();
    let images = sandbox.provider.take_one().images;
    let greys: Vec<_> = images.iter().map(|image| decode(image).get_pixel(9, 9)[0]).collect();
    assert_eq!(greys, [20, 120, 220]);
}

#[test]
#[cfg(target_os = "linux")]
fn documents_still_open_after_an_upgrade_has_removed_the_program() {
    let sandbox = Sandbox::new();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("attache");
    std::fs::hard_link(env!("CARGO_BIN_EXE_attache"), &program).unwrap();
    let mut command = sandbox.program(program.to_str().unwrap(), &["run", "Read"]);
    let mut running = command.stdin(Stdio::piped()).spawn().unwrap();
    std::fs::remove_file(&program).unwrap();
    running.stdin.take().unwrap().write_all(&scan(&[20, 120])).unwrap();
    Ended::from(running.wait_with_output().unwrap()).ok();
    assert_eq!(sandbox.provider.take_one().images.len(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn the_parser_is_limited_before_it_reads_and_ends_with_its_input() {
    let sandbox = Sandbox::new();
    sandbox.write("attache.json", "not a configuration");
    let mut parser = sandbox.command(&["parse"]).stdin(Stdio::piped()).spawn().unwrap();
    let limits = format!("/proc/{}/limits", parser.id());
    attache_testkit::eventually("its memory is limited", || {
        let limits = std::fs::read_to_string(&limits).unwrap();
        limits.lines().any(|line| line.starts_with("Max data size") && !line.contains("unlimited"))
    });
    drop(parser.stdin.take());
    assert_eq!(Ended::from(parser.wait_with_output().unwrap()).stderr, "");
    assert!(!sandbox.data.exists());
}

#[cfg(feature = "heic")]
mod heic {
    use attache_testkit::containers::{display_p3, exif};
    use attache_testkit::contains;
    use heifer::{EncodeOptions, Image, Metadata};

    use super::*;

    fn photo(colour: [u16; 4], bit_depth: u8, metadata: &Metadata) -> Vec<u8> {
        let image =
            Image { has_alpha: colour[3] < 255, ..Image::filled(64, 32, bit_depth, colour) };
        heifer::encode_with_metadata(&image, metadata, &EncodeOptions::default()).unwrap()
    }

    /// Runs with no converter to be found.
    fn attach(sandbox: &Sandbox, file: &[u8]) -> Ended {
        sandbox.write("photo.heic", file);
        let mut command = sandbox.command(&["run", "Look", "-f", "photo.heic"]);
        command.env("PATH", &sandbox.project).output().unwrap().into()
    }

    #[track_caller]
    fn assert_arrives_as(file: &[u8], expected: [u8; 3]) {
        let sandbox = Sandbox::new();
        attach(&sandbox, file).ok();
        let sent = sandbox.provider.take_one().images.remove(0);
        let picture = decode(&sent);
        let actual = picture.get_pixel(9, 9).0;
        assert_eq!(picture.dimensions(), (64, 32));
        assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 5), "{actual:?}");
        assert!(!contains(&sent, "Lisbon") && !contains(&sent, "iCCP"));
    }

    #[test]
    fn a_photo_arrives_in_srgb_without_its_metadata() {
        // The EXIF tag only repeats what the container has done, and must not turn the picture.
        let metadata = Metadata {
            exif: Some(exif(6)),
            xmp: Some(b"<city>Lisbon</city>".into()),
            icc_profile: Some(display_p3()),
        };
        assert_arrives_as(&photo([200, 100, 50, 255], 8, &metadata), [215, 93, 31]);
    }

    #[test]
    fn ten_bit_colour_follows_its_code_points() {
        const DISPLAY_P3: u8 = 12;
        let mut file = photo([802, 401, 200, 1023], 10, &Metadata::default());
        let colour = file.windows(4).position(|bytes| bytes == b"nclx").unwrap();
        assert_arrives_as(&file, [200, 100, 50]);
        file[colour + 5] = DISPLAY_P3;
        assert_arrives_as(&file, [215, 93, 31]);
    }

    #[test]
    fn what_is_transparent_does_not_show() {
        assert_arrives_as(&photo([200, 100, 50, 0], 8, &Metadata::default()), [255; 3]);
    }

    #[test]
    fn a_cut_photo_is_called_damaged() {
        let file = photo([200, 100, 50, 255], 8, &Metadata::default());
        attach(&Sandbox::new(), &file[..file.len() - 9]).fails(1, &["damaged or cut short"]);
    }
}
