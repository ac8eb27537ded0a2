//! `attache read --zoom`, and zooms of PDF pages, which need the real parser.

use attache_testkit::images::{decode, png, solid};
use attache_testkit::provider::Answer;
use image::codecs::gif::GifEncoder;
use image::{Delay, Frame, RgbImage};
use serde_json::json;

use crate::samples::{DRAWING, PASSWORD, page_saying, pdf};
use crate::sandbox::Sandbox;

/// Around the lines of [`hairlines`], in the 1176x1568 picture of their page.
const AT_HAIRLINES: &str = "580,775,612,795";

/// Twenty lines in ten points, which run together in the picture of the whole page.
fn hairlines() -> String {
    let line = |number| format!("{} 390 0.25 20 re f ", 300.0 + f64::from(number) / 2.0);
    (0..20).map(line).chain([DRAWING.replace("300 700", "300 200")]).collect()
}

fn count_lines(picture: &RgbImage) -> usize {
    let is_dark = |x| picture.get_pixel(x, picture.height() / 2)[1] < 70;
    let row: Vec<_> = (0..picture.width()).map(is_dark).collect();
    row.chunk_by(PartialEq::eq).filter(|run| run[0]).count()
}

fn zoom(sandbox: &Sandbox, arguments: &[&str]) -> RgbImage {
    let answer = sandbox.run(&[&["read", "--json"], arguments].concat()).ok().lines().remove(0);
    let path = answer["pictures"][0]["path"].as_str().unwrap();
    decode(&std::fs::read(path).unwrap()).into_rgb8()
}

#[test]
fn an_image_is_cut_where_its_whole_picture_says() {
    let sandbox = Sandbox::new();
    let mut image = solid(4000, 1600, [255; 4]).into_rgb8();
    image::imageops::replace(&mut image, &solid(200, 100, [0, 0, 0, 255]).into_rgb8(), 3000, 400);
    sandbox.write("a.png", png(&image.into()));
    let picture = zoom(&sandbox, &["a.png", "--zoom", "1500,200,1600,250"]);
    assert!(picture.width() > 1000 && picture.pixels().all(|pixel| pixel[1] < 128));
    sandbox.run(&["read", "a.png", "--zoom", "2000,0,2100,9"]).fails(1, &["2000x800"]);
    sandbox.run(&["read", "a.png", "--zoom", "1,2,3"]).fails(2, &["100,50,400,300"]);
    sandbox.write("a.txt", "words");
    sandbox.run(&["read", "a.txt", "--zoom", "0,0,9,9"]).fails(2, &["no picture"]);
}

#[test]
fn a_page_is_drawn_again_within_what_may_be_shown() {
    let sandbox = Sandbox::new();
    let secret = page_saying(&format!("postgres://app:{PASSWORD}@db.internal/weather"));
    sandbox.write("a.pdf", pdf([secret, hairlines()]));
    let picture = zoom(&sandbox, &["a.pdf", "--pages", "2", "--zoom", AT_HAIRLINES]);
    assert_eq!((picture.width(), count_lines(&picture)), (2000, 20));

    let refused = |arguments: &[&str], words: &[&str]| {
        sandbox.run(&[&["read", "--zoom", AT_HAIRLINES], arguments].concat()).fails(1, words);
    };
    sandbox.run(&["read", "a.pdf", "--zoom", AT_HAIRLINES]).fails(2, &["choose a page"]);
    refused(&["a.pdf", "--pages", "1"], &["denied_file", "secret"]);
    refused(&["a.pdf:2", "--pages", "1"], &["only pages 2"]);
}

#[test]
fn the_id_of_a_pages_picture_leads_to_the_page_after_the_file_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", pdf([hairlines()]));
    sandbox.run(&["run", "-f", "a.pdf", "Look"]).ok();
    let text = sandbox.provider.take_last().text;
    let id = text.split_once("for detail, zoom ").expect(&text).1.split(' ').next().unwrap();

    sandbox.write("a.pdf", "");
    let edges = json!({ "path": id, "left": 580, "top": 775, "right": 612, "bottom": 795 });
    sandbox.provider.script([Answer::call("zoom", edges)]);
    sandbox.run(&["run", "-c", "Closer"]).ok();
    let images = sandbox.provider.take_last().images;
    assert_eq!(count_lines(&decode(&images[1]).into_rgb8()), 20);
}

#[test]
fn a_time_chooses_the_frame_of_a_recording_that_is_gone() {
    let sandbox = Sandbox::new();
    let frames = [0, 100, 200].map(|grey| {
        let picture = solid(40, 40, [grey, grey, grey, 255]).into_rgba8();
        Frame::from_parts(picture, 0, 0, Delay::from_numer_denom_ms(500, 1))
    });
    let mut file = Vec::new();
    GifEncoder::new(&mut file).encode_frames(frames).unwrap();
    let path = sandbox.write("a.gif", file);
    sandbox.run(&["run", "-f", "a.gif", "Look"]).ok();
    std::fs::remove_file(path).unwrap();

    let edges =
        json!({ "path": "a.gif", "at": 0.7, "left": 0, "top": 0, "right": 20, "bottom": 10 });
    sandbox.provider.script([Answer::call("zoom", edges)]);
    sandbox.run(&["run", "-c", "Closer"]).ok();
    let picture = decode(sandbox.provider.take_last().images.last().unwrap()).into_rgb8();
    assert_eq!(picture.width(), 2 * picture.height());
    assert!(picture.get_pixel(9, 9)[1].abs_diff(100) < 5);
}
