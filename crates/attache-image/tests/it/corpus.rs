//! Real files, when `ATTACHE_CORPUS` names a folder with `speed` and `formats` in it.

use std::path::Path;

use attache_image::{ImageRequestPolicy, Policy, Region, check_master, normalize, zoom};
use attache_testkit::images::{decode, psnr, reference};
use attache_testkit::{contains, corpus, files_below};

use crate::{admit, assert_colour};

#[test]
#[ignore = "needs ATTACHE_CORPUS"]
fn every_large_file_matches_the_plain_recipe() {
    check_all("speed");
}

#[test]
#[ignore = "needs ATTACHE_CORPUS"]
fn every_format_is_right_or_refused_for_its_real_cause() {
    check_all("formats");
}

#[test]
#[ignore = "needs ATTACHE_CORPUS"]
fn every_format_has_a_clean_master_that_zooms_as_the_file_does() {
    let (policy, route) = (Policy::default(), ImageRequestPolicy::default());
    let mut checked = 0;
    for path in files_below(&corpus("formats")) {
        let (name, file) = (path.display(), std::fs::read(&path).unwrap());
        let Ok(admitted) = normalize(&file, &Policy { max_pixels: 16, ..policy }) else { continue };
        let Some(master) = admitted.master else { continue };
        assert_eq!(check_master(&master, &policy), Ok(()), "{name}");
        for marker in ["ns.adobe.com", "Photoshop", "Apple", "Copyright", "tEXt", "mluc\0\0"] {
            assert!(!contains(&master, marker), "{name} still holds {marker}");
        }
        let corner = Region { left: 1, top: 1, right: 60, bottom: 60 };
        let [from_master, from_file] = [&master, &file]
            .map(|file| decode(&zoom(file, corner, &policy, &route).unwrap().bytes));
        let closeness = psnr(&from_master, &from_file);
        assert!(closeness > 36.0, "{name}: {closeness:.1} dB");
        checked += 1;
    }
    assert!(checked > 0, "no file had a master");
}

fn check_all(folder: &str) {
    let files = files_below(&corpus(folder));
    assert!(!files.is_empty(), "the corpus has no files in {folder}");
    for path in &files {
        check(path);
    }
}

fn check(path: &Path) {
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    let (folder, file, bytes) =
        (name(path.parent().unwrap()), name(path), std::fs::read(path).unwrap());
    let refusal = match (&*folder, &*file) {
        ("other", _) => Some("not a PNG, JPEG, GIF or WebP"),
        ("pngsuite-corrupt", _) => Some("corrupt"),
        ("png-cgbi", _) => Some("CgBI"),
        (_, "12bit.jpg") => Some("12-bit"),
        (_, "arithmetic.jpg") => Some("arithmetic"),
        _ => None,
    };
    let image = match (normalize(&bytes, &Policy::default()), refusal) {
        (Ok(admitted), None) => admitted.image,
        (Err(error), Some(cause)) if error.to_string().contains(cause) => return,
        (result, _) => panic!("{file}: {:?}", result.map(|admitted| admitted.image.size)),
    };
    assert!(
        image.size.width.max(image.size.height) <= 2000 && image.bytes.len() <= 5 << 20,
        "{file}"
    );
    assert!(admit(&image.bytes).image == image, "{file} is not a fixed point");
    for marker in
        ["Exif\0", "ICC_PROFILE", "ns.adobe.com", "Photoshop", "MPF\0\x49", "tEXt", "iCCP", "eXIf"]
    {
        assert!(!contains(&image.bytes, marker), "{file} still holds {marker}");
    }

    let picture = decode(&image.bytes);
    let expected = match &*file {
        // The reference decoder shows the fallback picture, and a browser the first frame.
        "apng-blend-op-over.png"
        | "apng-mode-palette-alpha.png"
        | "apng-single-frame-default.png" => {
            return assert_colour(&picture, (64, 32), [0, 255, 0]);
        }
        "apng-mode-16bit.png" => return assert_colour(&picture, (64, 32), [0, 0, 0]),
        // The reference ignores a CMYK profile, but the same picture is there in sRGB.
        "pizza-cmyk-swop.jpg" => {
            reference(&std::fs::read(path.with_file_name("pizza-srgb.jpg")).unwrap())
        }
        "damaged-srgb-profile.jpg" => decode(&bytes),
        _ => reference(&bytes),
    };
    let shape = |image: &image::DynamicImage| f64::from(image.width()) / f64::from(image.height());
    assert!((shape(&picture) / shape(&expected) - 1.0).abs() < 0.01, "{file}");
    // Small files are all detail, or even noise, and lose more to JPEG.
    let floor = if image.size.pixels() < 200_000 || file.contains("cmyk") { 28.0 } else { 35.0 };
    let closeness = psnr(&picture, &expected);
    assert!(closeness > floor, "{file} is only {closeness:.1} dB from the reference");
}
