//! Which frames of an animation are chosen, and how they are put together.

use attache_image::frames::{Chooser, Chosen, Ending, is_animation, moves, play};
use attache_image::{Policy, Size};
use attache_model::Moment;
use attache_testkit::images::decode;
use image::{GenericImageView, Rgba, RgbaImage};

const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];
const RED: [u8; 4] = [200, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 200, 255];

/// A white screen with blocks on it, each as left, top, width and height.
fn screen(blocks: &[[u32; 4]]) -> RgbaImage {
    RgbaImage::from_fn(640, 360, |x, y| {
        let covers = |&[left, top, width, height]: &[u32; 4]| {
            (left..left + width).contains(&x) && (top..top + height).contains(&y)
        };
        Rgba(if blocks.iter().any(covers) { BLACK } else { WHITE })
    })
}

/// The times of what is chosen of screens that are a tenth of a second apart.
fn choose(count: usize, screens: impl IntoIterator<Item = RgbaImage>) -> (Vec<u32>, usize) {
    let mut chooser = Chooser::new(count);
    for (at_ms, screen) in (0..).step_by(100).zip(screens) {
        chooser.offer(at_ms, Size::new(640, 360), screen.as_chunks().0.to_vec());
    }
    let chosen = chooser.finish(0, Ending::Finished);
    (times(&chosen), chosen.left_out)
}

fn times(chosen: &Chosen) -> Vec<u32> {
    chosen.frames.iter().map(|frame| frame.at_ms).collect()
}

/// The colours at the top left and the bottom right of each chosen frame.
fn corners(file: &[u8]) -> Vec<[[u8; 4]; 2]> {
    let policy = Policy::default();
    let chosen = play(file, None, 8, &policy).unwrap();
    assert_eq!((chosen.ending, times(&chosen)), (Ending::Finished, vec![0, 300, 600]));
    let pictures = chosen.frames.iter().map(|frame| frame.normalize(file, &policy).unwrap());
    let nearest = |pixel: Rgba<u8>| {
        let distance = |colour: &[u8; 4]| (0..4).map(|at| colour[at].abs_diff(pixel[at])).max();
        [WHITE, RED, BLUE, [0; 4]].into_iter().min_by_key(distance).unwrap()
    };
    pictures
        .map(|picture| decode(&picture.image.bytes))
        .map(|picture| [nearest(picture.get_pixel(8, 8)), nearest(picture.get_pixel(56, 56))])
        .collect()
}

/// A white ground, red at its top left, and then blue at its bottom right: offset, side and colour.
const PATCHES: [(u16, u16, [u8; 4]); 3] = [(0, 64, WHITE), (0, 32, RED), (32, 32, BLUE)];

fn gif_with(after_red: gif::DisposalMethod) -> Vec<u8> {
    let mut encoder = gif::Encoder::new(Vec::new(), 64, 64, &[]).unwrap();
    for (offset, side, colour) in PATCHES {
        let indices = vec![0; usize::from(side * side)];
        let mut frame = gif::Frame::from_palette_pixels(side, side, indices, &colour[..3], None);
        (frame.left, frame.top, frame.delay) = (offset, offset, 30);
        frame.dispose = if colour == RED { after_red } else { gif::DisposalMethod::Keep };
        encoder.write_frame(&frame).unwrap();
    }
    encoder.into_inner().unwrap()
}

#[test]
fn a_gif_is_put_together_by_each_way_of_disposal() {
    use gif::DisposalMethod::{Background, Keep, Previous};
    for (disposal, left) in [(Keep, RED), (Previous, WHITE), (Background, [0; 4])] {
        assert_eq!(corners(&gif_with(disposal)), [[WHITE, WHITE], [RED, WHITE], [left, BLUE]]);
    }
}

#[test]
fn an_apng_is_put_together_without_its_fallback_picture() {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 64, 64);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_animated(3, 0).unwrap();
    encoder.set_sep_def_img(true).unwrap();
    encoder.set_frame_delay(3, 10).unwrap();
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&BLUE.repeat(64 * 64)).unwrap();
    for (offset, side, colour) in PATCHES {
        writer.set_frame_dimension(side.into(), side.into()).unwrap();
        writer.set_frame_position(offset.into(), offset.into()).unwrap();
        writer.write_image_data(&colour.repeat(usize::from(side * side))).unwrap();
    }
    writer.finish().unwrap();
    assert_eq!(corners(&file), [[WHITE, WHITE], [RED, WHITE], [RED, BLUE]]);
}

#[test]
fn an_animated_webp_is_put_together() {
    let chunk = |kind: &[u8], data: &[u8]| {
        [kind, &(data.len() as u32).to_le_bytes(), data, &[0][..data.len() % 2]].concat()
    };
    let u24 = |number: u16| u32::from(number).to_le_bytes()[..3].to_vec();
    let mut body = b"WEBP".to_vec();
    body.extend(chunk(b"VP8X", &[vec![2, 0, 0, 0], u24(63), u24(63)].concat()));
    body.extend(chunk(b"ANIM", &[0; 6]));
    for (offset, side, colour) in PATCHES {
        let picture = attache_testkit::images::solid(side.into(), side.into(), colour);
        let still = attache_testkit::images::encode(&picture, image::ImageFormat::WebP);
        let header = [offset / 2, offset / 2, side - 1, side - 1, 300].map(u24).concat();
        body.extend(chunk(b"ANMF", &[&header[..], &[0], &still[12..]].concat()));
    }
    assert_eq!(corners(&chunk(b"RIFF", &body)), [[WHITE, WHITE], [RED, WHITE], [RED, BLUE]]);
}

#[test]
fn a_moment_gives_what_shows_during_it_and_damage_ends_the_play() {
    let (file, policy) = (gif_with(gif::DisposalMethod::Keep), Policy::default());
    let at = |text| times(&play(&file, Moment::parse(text), 8, &policy).unwrap());
    assert_eq!([at("0.4"), at("0.4-5"), at("7")], [vec![400], vec![400, 600], vec![]]);
    assert!(is_animation(&file, &policy) && moves(&file, &policy));

    let cut = play(&file[..file.len() - 12], None, 8, &policy).unwrap();
    assert_eq!((cut.ending, times(&cut)), (Ending::Damage, vec![0, 300]));
}

#[test]
fn a_blinking_cursor_is_no_change_and_a_changed_letter_is_one() {
    for cursor in [[101, 50, 2, 18], [101, 50, 9, 18]] {
        let blinks = (0..10).map(|look| screen(&[cursor][..look % 2]));
        assert_eq!(choose(8, blinks), (vec![900], 0), "one frame, and that the last");
    }
    let letter = screen(&[[100, 50, 2, 12], [100, 60, 8, 2]]);
    assert_eq!(choose(8, [screen(&[]), letter]), (vec![0, 100], 0));
}

#[test]
fn scrolling_does_not_crowd_out_a_brief_message_or_the_end() {
    let page = |scroll: u32| -> Vec<_> {
        (0..5).map(|row| [20, (row * 70 + scroll * 13) % 340, 300 + row * 20, 20]).collect()
    };
    let with_toast = [page(20), vec![[520, 320, 100, 24]]].concat();
    let screens = (0..=20)
        .map(page)
        .chain([page(20), page(20), with_toast.clone(), with_toast.clone(), with_toast])
        .chain((20..40).map(page));
    let (times, left_out) = choose(5, screens.map(|blocks| screen(&blocks)));
    assert!(times.len() == 5 && times.contains(&2300) && left_out > 20, "{times:?} {left_out}");
    assert_eq!((times[0], times[4]), (0, 4500));
}
