//! The interactive client, driven through a pseudo-terminal.

#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use attache_testkit::containers::{SECRET, jpeg_with_exif};
use attache_testkit::images::{decode, encode, photo, photo_jpeg, png_of_size, small_png};
use attache_testkit::provider::{Answer, Gate, Received};
use attache_testkit::terminal::Terminal;
use attache_testkit::{contains, eventually};
use insta::assert_snapshot;
use serde_json::json;

use crate::samples::{PASSWORD, long_log, notebook, report};
use crate::sandbox::Sandbox;

pub(crate) const IDLE: &str = "Enter sends";
const UP: &str = "\x1b[A";
const LEFT: &str = "\x1b[D";
const BACKSPACE: &str = "\x7f";
const UNDO: &str = "\x1a";
const CTRL_C: &str = "\x03";
const CTRL_V: &str = "\x16";

pub(crate) fn open(
    sandbox: &Sandbox,
    arguments: &[&str],
    environment: &[(&str, &str)],
) -> Terminal {
    let terminal = Terminal::start(sandbox.command(arguments).envs(environment.iter().copied()));
    terminal.shows(IDLE);
    terminal
}

/// Presses Enter and waits for the answer, then for the turn to end.
pub(crate) fn send(terminal: &mut Terminal, sandbox: &Sandbox, answer: &str) -> String {
    sandbox.provider.script([Answer::text(answer)]);
    terminal.press("\r").shows(answer);
    terminal.shows(IDLE)
}

/// Half blocks differ with the colours, which a text snapshot does not hold.
fn plain(screen: String) -> String {
    screen.replace('▄', "▀")
}

#[test]
fn dropped_images_are_previewed_and_sent_even_if_their_files_vanish() {
    let sandbox = Sandbox::new();
    let paths = [
        sandbox.write("my photo.jpg", jpeg_with_exif(&photo_jpeg(2400, 1800), 6)),
        sandbox.write("b.png", small_png(1)),
    ];
    sandbox.write("src/notes.txt", "the notes");
    sandbox.write("note.md", "");
    let mut terminal = open(&sandbox, &[], &[]);
    assert_snapshot!("welcome", terminal.shows("Attaché"));

    terminal
        .press("Compare ")
        .paste(&format!("'{}' {}", paths[0].display(), paths[1].display()))
        .shows("[Image #2]");
    assert_snapshot!("preview", plain(terminal.hides("preparing")));
    paths.iter().for_each(|path| std::fs::remove_file(path).unwrap());
    // The rows lag behind the keys, and only the whole word rules this file out.
    terminal.press(" with @not").shows("note.md");
    assert_snapshot!("picker", plain(terminal.press("s").hides("note.md")));
    terminal.press("\r").shows("@src/notes.txt");
    assert_snapshot!("answered", send(&mut terminal, &sandbox, "They differ."));

    let request = sandbox.provider.take_one();
    assert!(
        request.text.contains("the notes")
            && request.text.ends_with("Compare [Image #1] [Image #2] with @src/notes.txt \n")
    );
    assert!(
        decode(&request.images[0]).height() == 2000
            && !contains(&request.images[0], SECRET)
            && request.images[1] == small_png(1)
    );
}

#[test]
fn only_a_live_handle_attaches_an_image() {
    let sandbox = Sandbox::new();
    (1..=2).for_each(|seed| drop(sandbox.write(&format!("{seed}.png"), small_png(seed))));
    sandbox.write("a.txt", "contents");
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.paste("1.png").paste("2.png").press(LEFT).press(BACKSPACE);
    send(&mut terminal, &sandbox, "One.");
    assert_eq!(sandbox.provider.take_one().images, [small_png(2)]);

    terminal.paste("1.png").press(UNDO).press(" 2.png [Image #1] ").paste("@a.txt a\rb\r\nc");
    send(&mut terminal, &sandbox, "Two.");
    let request = sandbox.provider.take_one();
    assert!(
        request.images.len() == 1
            && request.text.ends_with("One.\n1.png 2.png [Image #1] @a.txt a\nb\nc\n")
    );

    terminal.paste("1.png");
    send(&mut terminal, &sandbox, "Three.");
    terminal.press(UP).shows("│ 1.png 2.png");
    terminal.press(&UP.repeat(5)).press("\x01>").shows("│ >1.png 2.png");
}

#[test]
fn a_refusal_shows_its_cause_and_keeps_the_draft() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.png", &small_png(1)[..300]);
    sandbox.write("good.png", small_png(1));
    let mut terminal = open(&sandbox, &["-m", "openai-chat/blind"], &[]);
    assert_snapshot!("refusal", terminal.press("Why ").paste("bad.png").shows("corrupt_image"));
    terminal.press(CTRL_C).paste("good.png").shows("does not take images");
    terminal.hides("preparing");
    assert_snapshot!("text_only", plain(terminal.press("\r").shows("unsupported_capability")));
    terminal.press(" @gone.rs\x01\x0b/model openai-chat/vision\r").hides("/model");
    terminal.press("\x19\r").shows("[not_found]");
    assert_eq!((sandbox.provider.count(), sandbox.sessions().len()), (0, 0));
    terminal.press("\x17");
    send(&mut terminal, &sandbox, "Now it works.");
    assert_eq!(sandbox.provider.take_one().images, [small_png(1)]);
}

#[test]
fn editing_counts_wide_characters_and_emoji_as_they_are_shown() {
    let sandbox = Sandbox::new();
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.press("日本e\u{301}👍🏽x").press(&LEFT.repeat(2)).press("|").shows("|");
    assert_eq!(terminal.cursor(), (21, 2 + 6));
    terminal.press("\x04\x02\x02\x08\x05\nsecond line\x1bb\x0b\x01\x19 ");
    send(&mut terminal, &sandbox, "Read.");
    assert_eq!(sandbox.provider.take_one().text, "日e\u{301}|x\nline second \n");
}

#[test]
fn a_turn_can_be_steered_queued_behind_and_interrupted() {
    let (sandbox, gate) = (Sandbox::new(), Gate::default());
    (1..=2).for_each(|seed| drop(sandbox.write(&format!("{seed}.png"), small_png(seed))));
    sandbox.provider.script([
        Answer::text("Thinking").held(&gate),
        Answer::text("Steered").held(&Gate::default()),
        Answer::text("Queued."),
    ]);
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.press("First\r").shows("Thinking");
    terminal.press("Later ").paste("1.png").press("\rNever\rNow ").paste("2.png").press("\x13");
    assert_snapshot!("pending", terminal.shows("steer  Now"));
    terminal.press("/pending\r").shows("Enter cancels");
    terminal.press("never\r").hides("Never");
    gate.open();
    terminal.shows("Steered");
    terminal.press("\x1b").shows("Queued.");
    assert_snapshot!("interrupted", terminal.shows(IDLE));
    let images: Vec<_> =
        sandbox.provider.take().into_iter().map(|request| request.images).collect();
    assert_eq!(images, [vec![], vec![small_png(2)], vec![small_png(2), small_png(1)]]);
}

#[test]
fn answers_are_markdown_that_scrolls_and_rewraps_and_never_escapes() {
    let sandbox = Sandbox::new();
    let answer = "# Findings\n\nThe **route** is `slow`, see [docs](https://example.com).\x1b]52;c;x\x07\n\n1. First\n   - nested item that is long enough to be wrapped when the window is narrow\n\n> quoted\n\n```rust\nfn main() { let x = 1; }\n```\n\n| a | bb |\n|---|---|\n| ccc | d |\n\nThe end.";
    sandbox.provider.script([
        Answer::call("glob", json!({ "pattern": "*\x1b[2J" })).reasoned(),
        Answer::text(answer),
    ]);
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.press("Go\r").shows("The end.");
    assert_snapshot!("markdown", terminal.shows(IDLE));
    assert_snapshot!("scrolled", terminal.press("\x1b[5~").shows("scrolled back"));
    terminal.press("\x1b[6~").hides("scrolled back");
    terminal.press("\x1b[5~").shows("scrolled back");
    // All of it fits in this window, so there is nothing to be scrolled back from.
    terminal.resize(44, 30);
    assert_snapshot!("narrow", terminal.shows("\n      wrapped when the window is narrow"));
    assert!(
        !terminal.raw().contains("\x1b]") && terminal.raw().contains("\x1b[38;5;5;49mfn"),
        "code is highlighted"
    );
}

#[test]
fn sessions_children_and_attachments_are_reached_by_commands() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "command": { "review": { "template": "Review $ARGUMENTS", "description": "A review" } } }));
    (1..=2).for_each(|seed| drop(sandbox.write(&format!("{seed}.png"), small_png(seed))));
    sandbox.provider.script([
        Answer::call("task", json!({ "prompt": "Count", "attachments": ["1.png"] })),
        Answer::text("Seven."),
        Answer::text("Done."),
    ]);
    sandbox.run(&["run", "Delegate @1.png"]).ok();
    let mut terminal = open(&sandbox, &["-c"], &[]);
    terminal.shows("Done.");
    assert_snapshot!("help", terminal.press("/help\r").shows("╭ Help"));
    assert_snapshot!(
        "sessions",
        terminal.press("\r/sessions\r").shows("╭ Sessions").split_once('╭').unwrap().1
    );
    terminal.press("\r").shows("child · ");
    terminal.press("/review ").paste("2.png");
    send(&mut terminal, &sandbox, "Reviewed.");
    let request = sandbox.provider.take_last();
    assert!(
        request.images == [small_png(1), small_png(2)]
            && request.text.ends_with("Review [Image #1]\n")
    );

    assert_snapshot!("attachments", terminal.press("/attachments\r").shows("Enter detaches"));
    terminal.press("1.png\r").shows("will not be sent again");
    assert_snapshot!("models", terminal.press("/model\r").shows("Models"));
    terminal.press("gemini/vis\rAgain");
    send(&mut terminal, &sandbox, "Elsewhere.");
    assert!(
        matches!(sandbox.provider.take_one(), request if request.path.contains("models/vision") && request.images == [small_png(2)])
    );
    terminal.press("/export out.json\r").shows("exported to out.json");
    assert!(contains(&std::fs::read(sandbox.project.join("out.json")).unwrap(), "Elsewhere."));
    terminal.press("/compact\r").shows("a summary stands in");
    terminal.press("/new\r").shows("attachments that always arrive");
    assert_eq!(terminal.press("/quit\r").exit_code(), 0);
}

#[test]
fn with_no_model_the_first_screen_says_how_and_no_color_is_honoured() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "model": null }));
    sandbox.write("a.png", small_png(1));
    let mut terminal = open(&sandbox, &[], &[("NO_COLOR", "1")]);
    assert_snapshot!("no_model", terminal.paste("a.png").shows("tokens"));
    assert!(!terminal.raw().contains("38;") && !terminal.raw().contains("48;"));
}

#[test]
fn a_terminal_with_graphics_gets_a_real_thumbnail() {
    let sandbox = Sandbox::new();
    sandbox.write("a.png", small_png(1));
    for (name, sequence) in
        [("xterm-kitty", "\x1b_G"), ("wezterm", "\x1b]1337;File"), ("foot", "\x1bP")]
    {
        let mut terminal = open(&sandbox, &[], &[("TERM", name)]);
        terminal.paste("a.png").shows("tokens");
        assert!(terminal.raw().contains(sequence), "{name}");
    }
}

#[test]
fn a_signal_restores_the_terminal() {
    let sandbox = Sandbox::new();
    for signal in ["TERM", "HUP", "INT"] {
        let terminal = open(&sandbox, &[], &[]);
        assert!(!terminal.is_restored());
        sandbox
            .program("sh", &["-c", &format!("kill -{signal} {}", terminal.process_id())])
            .status()
            .unwrap();
        eventually("the terminal is restored", || terminal.is_restored());
    }
    sandbox.run(&[]).fails(2, &["attache run"]);
}

/// A media type and its bytes.
type Offer<'a> = (&'a str, &'a [u8]);

/// Opens the client beside a stand-in for `wl-paste` that offers these types.
fn with_clipboard(sandbox: &Sandbox, offers: &[Offer<'_>]) -> Terminal {
    let mut script = format!(
        "#!/bin/sh\ncase $3 in '') printf '{}';;",
        offers.iter().map(|(kind, _)| format!("{kind}\\n")).collect::<String>()
    );
    for (index, (kind, bytes)) in offers.iter().enumerate() {
        script += &format!(
            " {kind}) cat '{}';;",
            sandbox.write(&format!("../clip{index}"), bytes).display()
        );
    }
    let program = sandbox.write("../bin/wl-paste", script + " esac\n");
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", program.parent().unwrap().display());
    let mut terminal = open(sandbox, &[], &[("WAYLAND_DISPLAY", "test"), ("PATH", &path)]);
    terminal.press(CTRL_V);
    terminal
}

#[test]
fn the_clipboard_is_judged_by_its_bytes() {
    let sandbox = Sandbox::new();
    let file = format!("file://{}\r\n", sandbox.write("copied.png", small_png(1)).display());
    let [bmp, tiff] = [image::ImageFormat::Bmp, image::ImageFormat::Tiff]
        .map(|format| encode(&photo(64, 48), format));
    let cases: [(&[Offer<'_>], u32); 3] = [
        (&[("image/bmp", &bmp)], 64),
        (&[("image/tiff", &tiff)], 64),
        (&[("image/bmp", &bmp), ("text/uri-list", file.as_bytes())], 40),
    ];
    for (offers, width) in cases {
        let mut terminal = with_clipboard(&sandbox, offers);
        terminal.shows("[Image #1]");
        send(&mut terminal, &sandbox, "Seen.");
        assert_eq!(decode(&sandbox.provider.take_one().images[0]).width(), width);
    }
    let huge = [&bmp[..18], &9000u32.to_le_bytes(), &9000u32.to_le_bytes(), &bmp[26..]].concat();
    with_clipboard(&sandbox, &[("image/bmp", &huge)]).shows("pixel_limit");
    with_clipboard(&sandbox, &[("image/png", b"No selection")]).shows("media_type_mismatch");
    with_clipboard(&sandbox, &[("image/png", &photo_jpeg(9, 9))]).shows("media_type_mismatch");
    with_clipboard(&sandbox, &[("text/plain", b"just words")]).shows("│ just words");
    if cfg!(target_os = "linux") {
        assert_snapshot!(
            "no_clipboard",
            open(&sandbox, &[], &[]).press(CTRL_V).shows("no_clipboard")
        );
    }
}

#[test]
#[ignore = "needs Xvfb and xclip"]
fn a_real_x11_clipboard_is_pasted() {
    use std::io::{BufRead, BufReader};
    let sandbox = Sandbox::new();
    let mut server = sandbox
        .program("Xvfb", &["-displayfd", "1", "-nolisten", "tcp", "-terminate"])
        .spawn()
        .unwrap();
    let display = format!(
        ":{}",
        BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap()
    );
    // This one is large enough to be sent in pieces.
    sandbox.write("clip.png", png_of_size(6000, 1));
    let xclip = |arguments: &[&str]| {
        let mut command =
            sandbox.program("xclip", &[&["-selection", "clipboard"], arguments].concat());
        command.env("DISPLAY", &display);
        command
    };
    let mut owner = xclip(&["-quiet", "-t", "image/png", "clip.png"]).spawn().unwrap();
    BufReader::new(owner.stderr.as_mut().unwrap()).lines().next();
    eventually("the clipboard has an owner", || {
        contains(&xclip(&["-t", "TARGETS", "-o"]).output().unwrap().stdout, "image/png")
    });

    // With no PATH, no helper program can stand in for our own X11 client.
    let mut terminal = open(&sandbox, &[], &[("DISPLAY", &display), ("PATH", "/nowhere")]);
    terminal.press(CTRL_V).shows("500x3997");
    send(&mut terminal, &sandbox, "Seen.");
    assert_eq!(decode(&sandbox.provider.take_one().images[0]).height(), 2000);
    owner.kill().and_then(|()| owner.wait()).and_then(|_| server.wait()).unwrap();
}

#[test]
fn any_dropped_file_is_a_handle_with_its_extent_and_what_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("plot.ipynb", notebook());
    sandbox.write("ci.log", long_log());
    sandbox.write("after.png", small_png(1));
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.paste("plot.ipynb").shows("with 1 picture");
    terminal.shows("masked");
    terminal.paste("ci.log after.png").shows("[plot.ipynb][ci.log] [Image #1]");
    send(&mut terminal, &sandbox, "Read them.");
    terminal.shows("+ plot.ipynb · notebook, ");
    terminal.press("/attachments\r").shows("Enter detaches");
    terminal.shows("❯ ci.log · text, ");

    let Received { text, images, .. } = sandbox.provider.take_one();
    assert!(text.contains("rainfall") && text.contains("step 5000") && !text.contains(PASSWORD));
    assert!(images.len() == 2 && text.contains("[Image #1: after.png]"), "{text}");
}

#[test]
fn a_document_whose_handle_is_deleted_and_restored_still_arrives() {
    let sandbox = Sandbox::new();
    sandbox.write("plot.ipynb", notebook());
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.paste("plot.ipynb").press(BACKSPACE).press(UNDO);
    let screen = send(&mut terminal, &sandbox, "Read it.");
    assert!(!screen.contains('✗'), "{screen}");
    assert!(sandbox.provider.take_one().text.contains("rainfall"));
}

#[test]
fn a_prompt_that_is_being_prepared_can_be_taken_back() {
    let sandbox = Sandbox::new();
    // The converter waits for as long as this file exists.
    let hold = sandbox.write("hold", "");
    let wait = format!("while [ -e '{}' ]; do sleep 0.1; done", hold.display());
    sandbox.configure(json!({ "attachment": { "heif_converter": ["sh", "-c", wait] } }));
    sandbox.write("a.avif", b"\0\0\0\x14ftypavif\0\0\0\0avif");
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.press("Look at @a.avif \r").shows("preparing · Esc stops");
    terminal.press("\x1b").shows("the prompt was not sent");
    terminal.shows("│ Look at @a.avif");
    std::fs::remove_file(hold).unwrap();
    assert_eq!(sandbox.provider.count(), 0);
}

#[test]
fn with_conversion_off_one_key_converts_a_document_that_was_refused() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "convert": false } }));
    sandbox.write("report.pdf", report(1, 0));
    let mut terminal = open(&sandbox, &[], &[]);
    terminal.paste("report.pdf").shows("press Ctrl+O");
    terminal.press("\x0f").shows("tokens");
    send(&mut terminal, &sandbox, "Read it.");
    assert!(sandbox.provider.take_one().text.contains("leaf 1"));
}

#[test]
fn only_remedies_with_a_key_or_command_are_shown() {
    let sandbox = Sandbox::new();
    sandbox.configure(json!({ "attachment": { "text": { "oversize": "refuse" } } }));
    sandbox.write("a long.txt", "line\n".repeat(3000));
    let mut terminal = open(&sandbox, &[], &[]);
    let screen = terminal.press("Read @\"a long.txt\" \r").shows("text_too_large");
    assert!(screen.contains("@\"a long.txt\":1-2000") && !screen.contains("its end"), "{screen}");
    terminal.press(BACKSPACE).press(":1-2000 ");
    send(&mut terminal, &sandbox, "Read.");
    assert_eq!(sandbox.provider.take_one().text.matches("line\n").count(), 2000);
}
