//! Renders the pages of a PDF and reads their text.
//!
//! [`work`] is the whole of a child process that admission starts and times.

mod text;

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use attache_content::pdf::{Job, Outcome, Page};
use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning};
use hayro::hayro_syntax::{self, LoadPdfError, Pdf};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

/// In pixels. It is what admission keeps by default, so a page is not resampled.
const LONG_SIDE: f32 = 2000.0;
/// A page as long as a scroll is drawn this wide, within this height, and admission tiles it.
const SCROLL: (f32, f32) = (1200.0, 16_000.0);

/// Carries out a job. It first limits the memory and processor time of the calling process, for good.
pub fn work(job: &Job) -> io::Result<Outcome> {
    #[cfg(unix)]
    confine();
    let document = match Pdf::new(std::fs::read(&job.input)?) {
        Ok(document) if !document.pages().is_empty() => document,
        Err(LoadPdfError::Decryption(_)) => return Ok(Outcome::Encrypted),
        _ => return Ok(Outcome::Damaged),
    };
    let all = document.pages();
    let cache = RenderCache::new();
    let numbers = job.select(all.len()).into_iter().flatten();
    let pages = numbers.map(|number| draw(&all[number - 1], &cache, &job.picture(number)));
    Ok(Outcome::Opened { total: all.len(), pages: pages.collect::<io::Result<_>>()? })
}

/// The limit on time holds even while the parent, which keeps the clock, is suspended.
#[cfg(unix)]
fn confine() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    const MAX_MEMORY_BYTES: u64 = 1 << 30;
    let seconds = attache_content::CONVERSION_TIMEOUT.as_secs() + 5;
    for (resource, limit) in
        [(Resource::Data, MAX_MEMORY_BYTES), (Resource::Cpu, seconds), (Resource::Core, 0)]
    {
        // It fails where the limit is lower already.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
}

fn draw<'a>(
    page: &'a hayro_syntax::page::Page<'a>,
    cache: &RenderCache<'a>,
    path: &Path,
) -> io::Result<Page> {
    let has_gaps = Arc::new(AtomicBool::new(false));
    let flag = has_gaps.clone();
    let warning_sink = Arc::new(move |warning| {
        flag.fetch_or(
            !matches!(warning, InterpreterWarning::UnresolvedAnnotationAppearance),
            Ordering::Relaxed,
        );
    });
    let settings = InterpreterSettings { warning_sink, ..InterpreterSettings::default() };
    let (width, height) = page.render_dimensions();
    let scale = if height > 3.0 * width {
        (SCROLL.0 / width).min(SCROLL.1 / height)
    } else {
        LONG_SIDE / width.max(height)
    };
    let x_scale = scale.max(1.5 / width);
    let y_scale = scale.max(1.5 / height);
    let pixmap = hayro::render(
        page,
        cache,
        &settings,
        &RenderSettings::default(),
        &PixmapSettings { x_scale, y_scale, bg_color: WHITE },
    );

    let mut encoder = png::Encoder::new(
        BufWriter::new(File::create(path)?),
        pixmap.width().into(),
        pixmap.height().into(),
    );
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let rgb: Vec<_> = pixmap.data().iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb).and_then(|()| writer.finish())?;
    Ok(Page { text: text::of(page), is_complete: !has_gaps.load(Ordering::Relaxed) })
}
