//! Times admission beside the plain recipe: `cargo bench -p attache-image -- FOLDER`.
//!
//! Each line is a file, our best time and the recipe's in milliseconds, and the ratio. With a
//! second folder, what admission wrote is saved there under the same names.

#![allow(
    clippy::print_stdout,
    clippy::unwrap_used,
    reason = "a benchmark reports and may fail loudly"
)]

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use attache_image::{Policy, normalize};
use attache_testkit::{files_in, images};

fn main() {
    let mut folders =
        std::env::args_os().skip(1).filter(|argument| argument != "--bench").map(PathBuf::from);
    let Some(folder) = folders.next() else { return println!("name a folder of images") };
    let out = folders.next();
    let mut log_ratios = Vec::new();
    for path in files_in(&folder) {
        let (name, bytes) = (path.file_name().unwrap(), std::fs::read(&path).unwrap());
        let Ok(admitted) = normalize(&bytes, &Policy::default()) else { continue };
        out.iter().for_each(|out| std::fs::write(out.join(name), &admitted.image.bytes).unwrap());
        let ours = best_of(7, || normalize(&bytes, &Policy::default()));
        let plain = best_of(3, || images::plain_recipe(&bytes));
        println!("{}\t{ours:.2}\t{plain:.2}\t{:.1}", name.display(), plain / ours);
        log_ratios.push((plain / ours).ln());
    }
    println!(
        "geometric mean {:.1}",
        (log_ratios.iter().sum::<f64>() / log_ratios.len() as f64).exp()
    );
}

fn best_of<T>(runs: usize, work: impl Fn() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}
