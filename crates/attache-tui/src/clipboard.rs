//! Reads the clipboard's own bytes, so that admission judges them as it does any others.

mod helper;
#[cfg(all(unix, not(target_os = "macos")))]
mod x11;

use attache_engine::content::{Code, Report};

use self::helper::Helper;
use crate::terminal::Surroundings;

/// The largest bitmap that the decode limit admits, with room for base64.
const MAX_BYTES: u64 = 256 << 20;
const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(10);

const FILE_LIST: &str = "text/uri-list";
/// In order of preference. The last two are how some systems carry any picture.
const PICTURES: [&str; 6] =
    ["image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp", "image/tiff"];
const TEXTS: [&str; 3] = ["text/plain;charset=utf-8", "UTF8_STRING", "text/plain"];

pub(crate) enum Clip {
    /// Text, or copied files as one path or URL a line.
    Text(String),
    Picture {
        bytes: Vec<u8>,
        declared: &'static str,
    },
}

/// One way to reach a clipboard. `None` means that it does not work here.
trait Backend {
    fn offered(&self) -> Option<Vec<String>>;
    fn read(&self, media_type: &str) -> Option<Vec<u8>>;
}

pub(crate) fn read(surroundings: &Surroundings) -> Result<Clip, Report> {
    let mut reached = false;
    for backend in backends(surroundings) {
        let Some(offered) = backend.offered() else { continue };
        reached = true;
        let take = |media_type: &'static str| {
            let bytes = offered
                .iter()
                .any(|name| name == media_type)
                .then(|| backend.read(media_type))??;
            (!bytes.is_empty()).then_some((bytes, media_type))
        };
        let text = |(bytes, _): (Vec<u8>, _)| String::from_utf8_lossy(&bytes).into_owned();
        // A copied file is often offered with its icon as a picture, so files come first.
        let files =
            take(FILE_LIST).map(text).filter(|list| surroundings.host.pasted_files(list).is_some());
        let clip = (files.map(Clip::Text))
            .or_else(|| {
                PICTURES
                    .into_iter()
                    .find_map(take)
                    .map(|(bytes, declared)| Clip::Picture { bytes, declared })
            })
            .or_else(|| TEXTS.into_iter().find_map(take).map(text).map(Clip::Text));
        if let Some(clip) = clip {
            return Ok(clip);
        }
    }
    Err(match reached {
        true => Report::new(
            Code::ClipboardEmpty,
            "the clipboard holds no image, file or text",
            "copy one and try again",
        ),
        false if surroundings.wayland => Report::new(
            Code::NoClipboard,
            "the clipboard cannot be reached",
            "install wl-clipboard, or paste the image's path",
        ),
        false => Report::new(
            Code::NoClipboard,
            "there is no clipboard here, as over SSH",
            "paste the path of a file on this machine, mention it with @, or paste into the web client of `attache serve` through a forwarded port",
        ),
    })
}

fn backends(surroundings: &Surroundings) -> impl Iterator<Item = Box<dyn Backend>> {
    let helper =
        |available: bool, helper: Helper| available.then(|| Box::new(helper) as Box<dyn Backend>);
    #[cfg(all(unix, not(target_os = "macos")))]
    let x11 = surroundings
        .x11
        .then(x11::X11::connect)
        .flatten()
        .map(|x11| Box::new(x11) as Box<dyn Backend>);
    #[cfg(not(all(unix, not(target_os = "macos"))))]
    let x11 = None;
    let reaches_windows = cfg!(windows) || surroundings.host.drive_mounts.is_some();
    let has_x11 = x11.is_some();
    [
        helper(surroundings.wayland, Helper::WlPaste),
        x11,
        helper(surroundings.x11 && !has_x11, Helper::Xclip),
        helper(cfg!(target_os = "macos"), Helper::Osascript),
        helper(reaches_windows, Helper::PowerShell),
    ]
    .into_iter()
    .flatten()
}
