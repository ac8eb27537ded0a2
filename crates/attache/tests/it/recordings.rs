//! Animations and videos, from the command line to the model and back through its tools.

use attache_testkit::images::{decode, solid};
use attache_testkit::provider::Answer;
use image::codecs::gif::GifEncoder;
use image::{Delay, Frame, GenericImageView};
use serde_json::json;

use crate::sandbox::{Ended, Sandbox};

const MP4: &[u8] = b"\0\0\0\x10ftypisom\0\0\0\0";

/// Half a second of each grey.
pub(crate) fn animation(greys: &[u8]) -> Vec<u8> {
    let frames = greys.iter().map(|&grey| {
        let picture = solid(40, 40, [grey, grey, grey, 255]).into_rgba8();
        Frame::from_parts(picture, 0, 0, Delay::from_numer_denom_ms(500, 1))
    });
    let mut file = Vec::new();
    GifEncoder::new(&mut file).encode_frames(frames).unwrap();
    file
}

/// The grey of each image, to the nearest ten.
fn greys(images: &[Vec<u8>]) -> Vec<u8> {
    images.iter().map(|image| (decode(image).get_pixel(20, 20)[0] + 5) / 10 * 10).collect()
}

fn ffmpeg(sandbox: &Sandbox, arguments: &str) {
    let arguments: Vec<_> = ["-v", "error"].into_iter().chain(arguments.split(' ')).collect();
    assert!(sandbox.program("ffmpeg", &arguments).status().unwrap().success());
}

#[test]
fn an_animation_arrives_as_the_frames_that_differ_each_with_its_time() {
    let sandbox = Sandbox::new();
    sandbox.write("a.gif", animation(&[0, 0, 100, 200]));
    sandbox.run(&["run", "-f", "a.gif"]).ok();
    let request = sandbox.provider.take_one();
    assert_eq!(greys(&request.images), [0, 100, 200]);
    for words in ["2 frames of 2 s", "frame at 1 s", "frame at 1.5 s", "with at in seconds"] {
        assert!(request.text.contains(words), "{}", request.text);
    }

    sandbox.write("still.gif", animation(&[100, 100, 100]));
    sandbox.run(&["run", "-f", "still.gif"]).ok();
    let request = sandbox.provider.take_one();
    assert!(request.images.len() == 1 && !request.text.contains("frame"), "{}", request.text);
}

#[test]
fn both_are_told_of_frames_that_the_limit_leaves_out() {
    let sandbox = Sandbox::new();
    sandbox.write("a.gif", animation(&[0, 100, 200]));
    let limits = [(1, vec![0], "only the first frame"), (2, vec![0, 200], "left out 1 frame")];
    for (max_frames, sent, words) in limits {
        sandbox.configure(json!({ "attachment": { "image": { "max_frames": max_frames } } }));
        let told = sandbox.run(&["run", "-f", "a.gif"]).ok().stderr;
        let request = sandbox.provider.take_one();
        assert_eq!(greys(&request.images), sent);
        assert!(told.contains(words) && request.text.contains(words), "{told}{}", request.text);
    }
}

#[test]
fn a_model_reads_a_moment_of_an_attachment_and_an_export_keeps_its_frames() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("../elsewhere/a.gif", animation(&[0, 100, 200]));
    sandbox.configure(json!({ "attachment": { "image": { "max_frames": 2 } } }));
    let call = Answer::call("read", json!({ "path": "a.gif", "at": 0.7 }));
    sandbox.provider.script([call, Answer::text("Seen.")]);
    sandbox.run(&["run", "-f", file.to_str().unwrap()]).ok();
    assert_eq!(greys(&sandbox.provider.take()[1].images), [0, 200, 100]);

    let exported = sandbox.run(&["session", "export", &sandbox.sessions()[0]]).ok().stdout;
    assert!(exported.contains("frame at 1 s") && !exported.contains("\"original\""));
    let other = Sandbox::new();
    other.write("session.json", exported);
    other.run(&["session", "import", "session.json"]).ok();
}

#[test]
fn the_command_reads_a_moment_and_refuses_what_a_file_lacks() {
    let sandbox = Sandbox::new();
    sandbox.write("a.gif", animation(&[0, 100, 200]));
    sandbox.write("a.txt", "words");
    let text = sandbox.run(&["read", "a.gif", "--at", "0.6-1.2"]).ok().stdout;
    assert!(text.contains("![frame at 0.6 s]") && text.contains("![frame at 1 s]"), "{text}");
    let zoom = sandbox.run(&["read", "a.gif", "--at", "0.6", "--zoom", "0,0,20,20"]).ok().stdout;
    assert!(zoom.contains("zoom of the box") && zoom.contains("frame at 0.6 s"), "{zoom}");
    sandbox.run(&["read", "a.gif", "--at", "9"]).fails(1, &["no frames at 9 s"]);
    sandbox.run(&["read", "a.gif", "--at", "3-1"]).fails(2, &["12-15.5"]);
    sandbox.run(&["read", "a.gif", "--find", "x"]).fails(2, &["no text"]);
    sandbox.run(&["read", "a.txt", "--at", "9"]).fails(1, &["no times"]);
}

#[test]
#[cfg(unix)]
fn a_video_needs_ffmpeg_which_is_held_to_its_one_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mp4", MP4);
    let send = |more: &[&str]| {
        let mut command = sandbox.command(&[&["run", "-f", "a.mp4"], more].concat());
        Ended::from(command.env("PATH", &sandbox.project).output().unwrap())
    };
    send(&[]).fails(1, &["converter_missing", "install ffmpeg"]);

    let stand_in = r#"#!/bin/sh
case "$*" in *"-protocol_whitelist file -f mov "*) ;; *) exit 1 ;; esac
printf 'frame:0 pts:15 pts_time:1.5\nattache_piped=1\n' >&2
printf 'P7\nWIDTH 1\nHEIGHT 1\nENDHDR\nddd\377'
"#;
    sandbox.write("script", stand_in);
    assert!(sandbox.program("install", &["script", "ffmpeg"]).status().unwrap().success());
    let told = send(&[]).ok().stderr;
    let request = sandbox.provider.take_one();
    assert!(request.images.len() == 1 && request.text.contains("frame at 1.5 s"));
    assert!(told.contains("sound") && request.text.contains("sound"), "{told}");
    send(&["-m", "anthropic/blind"]).fails(1, &["unsupported_capability", "sent as frames"]);

    sandbox.configure(json!({ "attachment": { "convert": false } }));
    send(&[]).fails(1, &["an MP4 or MOV video", "--convert"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn every_scene_of_a_minute_arrives_and_its_cursor_does_not() {
    let sandbox = Sandbox::new();
    let scenes = [
        "x=300:y=40:w=2:h=18:enable='lt(mod(t,1),0.5)'",
        "x=0:y=0:w=120:h=360:enable='gte(t,10)'",
        "x=500:y=320:w=120:h=24:enable='between(t,21.32,21.62)'",
        "x=200:y=120:w=240:h=120:enable='between(t,40,40.3)'",
        "x=140:y=300:w=90:h=12:enable='gte(t,59.95)'",
    ];
    let boxes = scenes.map(|scene| format!("drawbox=t=fill:{scene}")).join(",");
    let source = "-f lavfi -i color=white:s=640x360:r=30:d=60";
    ffmpeg(&sandbox, &format!("{source} -vf {boxes} -c:v libx264 -preset ultrafast a.mkv"));
    sandbox.run(&["run", "-f", "a.mkv"]).ok();
    let request = sandbox.provider.take_one();
    let marks = |image: &Vec<u8>| {
        let picture = decode(image);
        let places = [(60, 60), (560, 330), (320, 180), (180, 306)];
        places.map(|(x, y)| u8::from(picture.get_pixel(x, y)[0] < 128))
    };
    let (plain, panel) = ([0, 0, 0, 0], [1, 0, 0, 0]);
    let expected = [plain, panel, [1, 1, 0, 0], panel, [1, 0, 1, 0], panel, [1, 0, 0, 1]];
    assert_eq!(request.images.iter().map(marks).collect::<Vec<_>>(), expected, "{}", request.text);
    assert!(request.text.contains("frame at 21.4 s"), "{}", request.text);

    let text = sandbox.run(&["read", "a.mkv", "--at", "21-22"]).ok().stdout;
    assert!(text.contains("frame at 21.34 s") && text.contains("3 frames at 21-22 s"), "{text}");
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_is_turned_upright_and_sound_alone_is_refused() {
    let sandbox = Sandbox::new();
    ffmpeg(&sandbox, "-f lavfi -i color=white:s=128x64:d=1 a.mov");
    // The track header's matrix is given a quarter turn, as a phone's is.
    let mut file = std::fs::read(sandbox.project.join("a.mov")).unwrap();
    let matrix = file.windows(4).rposition(|kind| kind == b"tkhd").unwrap() + 44;
    let turn = [0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat();
    file[matrix..][..turn.len()].copy_from_slice(&turn);
    sandbox.write("a.mov", file);
    sandbox.run(&["run", "-f", "a.mov"]).ok();
    assert_eq!(decode(&sandbox.provider.take_one().images[0]).dimensions(), (64, 128));

    ffmpeg(&sandbox, "-f lavfi -i sine=d=1 sound.mp4");
    sandbox.run(&["run", "-f", "sound.mp4"]).fails(1, &["audio with no picture"]);
    sandbox.write("broken.mp4", MP4);
    sandbox.run(&["run", "-f", "broken.mp4"]).fails(1, &["conversion_failed"]);
}

#[test]
fn detaching_an_animation_takes_all_its_frames() {
    let sandbox = Sandbox::new();
    sandbox.write("a.gif", animation(&[0, 100, 200]));
    sandbox.run(&["run", "-f", "a.gif"]).ok();
    sandbox.run(&["session", "detach", &sandbox.sessions()[0], "--all"]).ok();
    sandbox.run(&["run", "-c", "And now?"]).ok();
    assert!(sandbox.provider.take_last().images.is_empty());
}
